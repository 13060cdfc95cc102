#include "cli/commands.h"

const command_t *const all_commands[] = {
    &up_command,     &serve_command,   &migrate_command, &import_command,    &export_command,
    &backup_command, &restore_command, &keys_command,    &operators_command, &check_command,
    &logs_command,   &sink_command,    &doctor_command,  &reference_command, nullptr,
};
