#include "cli/manual.h"

#include <glib.h>
#include <stdio.h>

#include "cli/commands.h"
#include "cli/sections.h"
#include "config.h"

/* What stands between backticks is set in bold. No line can be taken for a request. */
static void print_text(str_t text)
{
    bool bold = false;

    for (size_t i = 0; i < text.len; i++) {
        const char letter = text.ptr[i];

        if (i == 0 || text.ptr[i - 1] == '\n') {
            fputs("\\&", stdout);
        }
        if (letter == '`') {
            bold = !bold;
            fputs(bold ? "\\fB" : "\\fR", stdout);
        } else if (letter == '-') {
            fputs("\\-", stdout);
        } else if (letter == '\\') {
            fputs("\\e", stdout);
        } else if (letter == '\'') {
            fputs("\\(aq", stdout);
        } else {
            putchar(letter);
        }
    }
    putchar('\n');
}

/* The tables' texts are Markdown, where a link becomes its words. */
static void print_prose(const char *markdown)
{
    g_autoptr(GRegex) link = g_regex_new("\\[([^]]+)\\]\\([^)]+\\)", 0, 0, nullptr);
    g_autofree char *plain = g_regex_replace(link, markdown, -1, 0, "\\1", 0, nullptr);

    print_text(str_from(plain));
}

static void print_verbatim(str_t lines)
{
    puts(".PP\n.nf");
    while (lines.len > 0) {
        print_text(str_cut(&lines, '\n'));
    }
    puts(".fi");
}

static void print_title(const char *title, const char *name)
{
    printf(".TH %s \"\" \"%s\" \"Belfry\"\n.nh\n.ad l\n.SH NAME\n%s\n", title, PACKAGE_STRING,
           name);
}

static void print_command(arena_t *arena, const command_t *command)
{
    str_t options = str_from(command->usage);
    const str_t arguments = str_cut(&options, '\n');

    printf(".SS %s\n", command->name);
    print_text(str_printf(arena, "`belfry %s` %.*s", command->name, STR_ARG(arguments)));
    puts(".PP");
    print_prose(command->summary);
    if (options.len > 0) {
        print_verbatim(options);
    }
}

void manual_print_commands(task_t *task)
{
    print_title("BELFRY 1", "belfry \\- backend of a content app, with push notifications");
    puts(".SH SYNOPSIS");
    print_prose("`belfry` COMMAND [`--config` FILE] [`--help`] ...");
    puts(".SH DESCRIPTION");
    print_prose("Belfry serves accounts, posts, follows, groups, lists and playback over HTTP, and "
                "sends push notifications. It runs behind nginx, on MySQL and Memcached. "
                "`belfry up --demo` starts all of them in one folder, and shows a post being "
                "pushed.");

    puts(".SH COMMANDS");
    for (const command_t *const *each = all_commands; *each != nullptr; each++) {
        print_command(&task->arena, *each);
    }

    puts(".SH EXIT STATUS");
    printf("0 for success, %d for a failure and %d for a wrong command line.\n", EXIT_FAILED,
           EXIT_USAGE);
    puts(".SH ENVIRONMENT\n.TP\n.B BELFRY_CONFIG");
    print_prose("Names the settings when `--config` does not.");
    puts(".SH FILES\n.TP\n.I /etc/belfry/belfry.conf");
    print_prose("The settings that `belfry.service` and `belfry@`ROLE`.service` read.");
    puts(".TP\n.I /var/lib/belfry/stack");
    print_prose("The data, logs and secrets of `belfry.service`. For commands, give the "
                "`belfry.conf` in there to `--config`.");
    puts(".SH SEE ALSO");
    print_prose("`belfry.conf`(5), and the manual in share/doc/belfry.");
}

static void print_setting(arena_t *arena, const setting_t *setting)
{
    buf_t heading = {.arena = arena};

    buf_printf(&heading, "`%s`%s", setting->name, setting->required ? " (required)" : "");
    if (setting->fallback != nullptr) {
        buf_printf(&heading, " = %s", setting->fallback);
    }
    puts(".TP");
    print_text(buf_str(&heading));
    print_prose(setting->doc);

    if (setting->choices != nullptr) {
        g_autofree char *choices = g_strjoinv("`, `", (char **)setting->choices);

        print_text(str_printf(arena, "One of `%s`.", choices));
    }
}

static void print_section(arena_t *arena, const settings_section_t *section)
{
    printf(".SS [%s%s]\n", section->name, section->instances != nullptr ? ".NAME" : "");
    print_prose(section->doc);
    for (const setting_t *setting = section->settings; setting->name != nullptr; setting++) {
        print_setting(arena, setting);
    }
    if (section->preset != nullptr) {
        puts(".PP\nThese exist by default:");
        print_verbatim(str_from(section->preset));
    }
}

void manual_print_settings(task_t *task)
{
    print_title("BELFRY.CONF 5", "belfry.conf \\- settings of Belfry");
    puts(".SH DESCRIPTION");
    print_prose(sections_syntax);
    puts(".SH SECTIONS\nEach key is shown with its default, if it has one.");
    for (const settings_section_t *const *each = all_sections; *each != nullptr; each++) {
        print_section(&task->arena, *each);
    }
    puts(".SH SEE ALSO\n.BR belfry (1)");
}
