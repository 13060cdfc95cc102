#include "support.h"

#include "entity/word_filter.h"

static bool matches(const char *text)
{
    return word_filter_matches(&own_task.arena, str_from(text));
}

TEST(words_match_whole_where_spaces_part_them)
{
    assert_true(word_filter_set(&own_task, STR("ass\nassault rifle\nплохо\n坏话\nstrasse")));

    assert_true(matches("Ass") && matches("(ass)") && matches("«плохо»") && matches("Straße"));
    assert_true(matches("an ASSAULT\t rifle.") && matches("别说坏话吧") && matches("是ass吗"));
    assert_false(matches("class") || matches("assault") || matches("assé") || matches("неплохо"));
    assert_false(matches("坏") || matches("") || matches(" "));
}

TEST(a_list_reads_the_same_however_it_was_saved)
{
    assert_true(word_filter_set(&own_task, STR("\xef\xbb\xbfone\r\n\r\n TWO \rthree\n\nfour\r")));

    assert_true(matches("one") && matches("two") && matches("three") && matches("four"));
    assert_false(matches("five"));
}

TEST(a_list_that_is_not_utf8_is_refused_by_line)
{
    assert_false(word_filter_set(&own_task, STR("fine\ncaf\xe9")));
    assert_string_equal(own_task.problem.detail, "line 2 is not UTF-8");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(words_match_whole_where_spaces_part_them),
        CASE(a_list_reads_the_same_however_it_was_saved),
        CASE(a_list_that_is_not_utf8_is_refused_by_line),
    };

    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
