/* The subcommands, one file each. */
#pragma once

#include "cli/command.h"

extern const command_t backup_command;
extern const command_t check_command;
extern const command_t doctor_command;
extern const command_t export_command;
extern const command_t import_command;
extern const command_t keys_command;
extern const command_t logs_command;
extern const command_t migrate_command;
extern const command_t operators_command;
extern const command_t reference_command;
extern const command_t restore_command;
extern const command_t serve_command;
extern const command_t sink_command;
extern const command_t up_command;

/* In the order of `belfry --help` and the man page. Ends in null. */
extern const command_t *const all_commands[];
