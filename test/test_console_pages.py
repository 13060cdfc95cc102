"""The console in a real Chromium, used as its operators would."""

import json

import pytest
from console_driver import API, Browser, new_operator, sign_in
from harness import unique, wait_until
from harness.media import tone
from push_kit import (bind, device_report, finish, fleet, instant, reload, submit,
                      tokens_of, wait_for)
from selenium.webdriver.common.keys import Keys

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def stack(new_module_stack):
    return new_module_stack("[stack]\ncopies = 1\n[push]\non_comment = no\non_follow = no\n")


@pytest.fixture(scope="module")
def chromium(stack):
    browser = Browser(stack)
    try:
        browser.sign_in()
        yield browser
    finally:
        browser.driver.quit()


@pytest.fixture
def browser(chromium):
    """Signed in as `admin`. A test that changes that changes it back."""
    chromium.resize(1280, 900)
    yield chromium
    assert chromium.faults() == []


def start_composing(browser, title):
    browser.open("compose")
    browser.click("Start over")
    browser.sees("Your title")
    browser.type("Title", title)


def shown_push(browser):
    browser.sees("Reuse message")
    return reload(browser.stack, {"id": browser.driver.current_url.rsplit("/", 1)[1]})


def test_the_overview_draws_its_three_charts(browser):
    browser.open()

    browser.sees("Mean read time", "Mean write time", "MySQL", "Memcached")
    wait_until(lambda: browser.run("return Object.values(Chart.instances)"
                                   ".filter(chart => chart.data.labels.length).length") == 3)


def test_devices_are_counted_and_a_clients_text_stays_text(stack, browser):
    fleet(stack, 30, platform="ios", app_version="<b>7.1</b>", push_enabled=0)
    browser.open("devices")
    browser.sees("No count yet")
    browser.click("Count now")
    browser.sees("Counted just now", "iOS <b>7.1</b>", "apns", "Off")


def test_a_campaign_is_counted_tested_confirmed_sent_and_traced(stack, browser):
    audience, rows = fleet(stack, 40)
    tag, = audience["filter"]["tags"]["any"]
    tester, silent = stack.signup(), stack.signup()
    test_phone = bind(tester)
    bind(silent, push_enabled=False, tags=[tag])
    stack.sink.reset()

    start_composing(browser, "Live tonight")
    browser.type("Text", "At nine.")
    browser.click("Narrow it down")
    browser.type("With any of the tags", tag)
    browser.sees("40 devices", "1 more cannot be reached")
    assert "Live tonight" in browser.run("return document.querySelector('.phone').innerText")

    browser.click("Send a test")
    browser.type("To whom", tester.handle + "\n")
    assert "Live tonight" in json.dumps(stack.sink.wait_for(test_phone["token"])[0]["body"])

    browser.sees("The test is on its way")
    browser.click("Review")
    browser.sees("Send to 40 devices?", tag)
    assert stack.sink.tokens() == [test_phone["token"]]
    browser.click("Send now")

    browser.sees("Finished", "100%", "Switched off")
    push = shown_push(browser)
    assert (push["category"], push["message"]) == (
        "campaign", {"title": "Live tonight", "body": "At nine."})
    assert stack.sink.tokens() == tokens_of([*rows, test_phone])

    for who, answer in [(silent.handle, "Push is switched off"), (rows[0]["user"], "accepted it"),
                        (f"@{tester.handle}", "does not match the filter. (Tags)"),
                        (rows[1]["device_id"], rows[1]["device_id"]),
                        ("nobody", "No user or device is called")]:
        browser.type("User or device", who + "\n")
        browser.sees(answer)
    browser.open("trace")
    browser.type("User or device", silent.handle + "\n")
    browser.sees("Push is off", "Live tonight", "Push is switched off")


def test_a_mistake_is_shown_at_its_field_and_the_draft_survives(stack, browser):
    listed = stack.user()
    bind(listed)

    start_composing(browser, "Kept")
    browser.click("A list")
    browser.type("Ids", f'"{listed.ext[4:]}", ghost\n\n{listed.ext}')
    browser.sees("1 device", "2 listed users", "1 unknown id will be skipped, such as ext:ghost")
    browser.click("Picture, sound and data")
    browser.type("Picture", "not a link")
    browser.click("Review")
    wait_until(lambda: browser.run("return document.activeElement.ariaInvalid"))
    assert browser.run("return document.activeElement.name") == "message.image"

    browser.open("items")
    browser.open("compose")
    browser.type("Picture", "https://a.example/1.png")
    browser.click("Add a translation")
    browser.type("Language", "de")
    browser.type("Translated title", "Behalten")
    browser.click("At a set time")
    browser.run("document.querySelector('[name=send_at]').value = '2020-01-01T09:00'")
    browser.click("Review")
    browser.sees("This time has passed")

    day = instant(3 * 86400)[:10]
    browser.driver.execute_cdp_cmd("Emulation.setTimezoneOverride", {"timezoneId": "Asia/Tokyo"})
    browser.run(f"document.querySelector('[name=send_at]').value = '{day}T18:30'")
    browser.click("Review")
    browser.sees("Schedule for 1 device?")
    browser.click("Schedule")

    push = shown_push(browser)
    assert (push["state"], push["due_at"]) == ("scheduled", f"{day}T09:30:00.000Z")
    assert push["message"] == {"title": "Kept", "image": "https://a.example/1.png",
                               "translations": {"de": {"title": "Behalten"}}}


def test_sending_again_after_a_lost_answer_reaches_nobody_twice(stack, browser):
    user, title = stack.user(), unique()
    bind(user)
    start_composing(browser, title)
    browser.click("A list")
    browser.type("Ids", user.ext)
    browser.run("""
        const real = fetch;
        window.fetch = async (path, options) => {
            const response = await real(path, options);
            if (path === 'api/v1/pushes') {
                window.fetch = real;
                throw new TypeError('the answer is lost');
            }
            return response;
        };""")

    browser.click("Review")
    browser.click("Send now")
    browser.sees("The server cannot be reached")
    browser.click("Cancel")
    browser.click("Review")
    browser.click("Send now")

    shown = shown_push(browser)
    assert [push["id"] for push in stack.server.scroll("/v1/pushes")
            if push["message"].get("title") == title] == [shown["id"]]


def test_a_running_push_is_paused_resumed_and_cancelled(stack, browser):
    push = submit(stack, fleet(stack, 300)[0], rate=2)
    browser.open(f"pushes/{push['id']}")

    browser.click("Pause")
    browser.sees("Paused")
    assert reload(stack, push)["state"] == "paused"
    browser.click("Resume")
    wait_for(stack, push, lambda now: now["state"] == "running")
    browser.click("Cancel")
    browser.click("Cancel the push")

    browser.sees("Cancelled")
    assert finish(stack, push)["counts"]["accepted"] < 300


def test_reports_are_worked_oldest_first_with_a_takedown_and_a_ban(stack, browser):
    author, spammer, reporter = stack.user(), stack.user(), stack.user()
    media = author.post("/v1/media", tone(), headers={"Content-Type": "audio/wav"})["id"]
    item = author.post("/v1/items", {"title": "Bootleg", "media": media})["id"]
    wait_until(lambda: stack.anonymous.get(f"/v1/items/{item}").status == 200, timeout=60)
    reporter.post("/v1/reports", {"item": item, "reason": "First"}).expect()
    reporter.post("/v1/reports", {"user": spammer.id, "reason": "Second"}).expect()

    browser.open("reports")
    assert browser.text().index("First") < browser.text().index("Second")
    wait_until(lambda: browser.run("return document.querySelector('audio').duration > 0"))
    browser.click("Take down")
    browser.sees("Take this item down?", "Bootleg")
    browser.press(Keys.ENTER)  # on Cancel, where the focus starts
    browser.sees("First")
    stack.anonymous.get(f"/v1/items/{item}").expect(200)

    browser.press(Keys.ENTER)  # the focus is back on "Take down"
    browser.sees("Take this item down?")
    browser.press(Keys.TAB)
    browser.press(Keys.ENTER)
    wait_until(lambda: "Second" in browser.run("return document.activeElement.innerText")
               and "First" not in browser.text())
    stack.anonymous.get(f"/v1/items/{item}").expect(404)

    browser.click("Ban user")
    browser.sees("Ban this user?")
    browser.click("Ban user")
    browser.sees("All clear")
    assert stack.server.get(f"/v1/users/{spammer.id}")["banned"]
    assert len(stack.server.get("/v1/reports", state="upheld")["data"]) == 2

    browser.open("items")
    browser.type("Start of a title, or an id", "boot\n")
    browser.click("Bootleg")
    browser.click("Restore")
    browser.sees("Restore this item?")
    browser.click("Restore")
    browser.sees("The item is back")
    stack.anonymous.get(f"/v1/items/{item}").expect(200)


def test_markup_shows_as_text_on_every_page_and_every_page_fits_a_phone(stack, browser):
    text = MARKUP + "w" * 70  # with nowhere to break
    user = stack.signup(name=text)
    user.patch("/v1/users/me", {"bio": text}).expect()
    bind(user, tags=[text[:64]], os_version=MARKUP)
    item = user.post("/v1/items", {"title": text, "body": text})["id"]
    comment = user.post(f"/v1/items/{item}/comments", {"body": text})["id"]
    for subject in [{"item": item}, {"comment": comment}, {"user": user.id}]:
        stack.user(name=text).post("/v1/reports", {**subject, "reason": text}).expect()
    device_report(stack)
    admin = sign_in(stack)
    admin.post(f"{API}/keys", {"name": text, "scopes": ["read"]}).expect()
    push = finish(stack, admin.post(f"{API}/v1/pushes", {
        "audience": {"users": [user.id]}, "label": text,
        "message": {"title": text, "body": text, "data": {"a": text}}}))["id"]
    browser.resize(360, 740)

    for page in [f"users?q={user.handle}", f"users?q={MARKUP}", f"users/{user.id}",
                 f"users/{user.id}?tab=pushes", f"users/{user.id}?tab=items", "items",
                 f"items/{item}", "reports", "keys", "audit", "pushes?origin=direct",
                 f"pushes/{push}", f"compose?from={push}", f"trace?who={user.id}",
                 f"trace?who={user.id}&push={push}", "devices"]:
        browser.open(page)
        assert MARKUP in browser.text(), page
        assert browser.run("return document.querySelector('main img')") is None, page
        assert browser.overflow() == 0, page
    for page in ["", "operators", "account", "no-such-page"]:
        browser.open(page)
        assert browser.overflow() == 0, page


def test_a_key_is_shown_once_and_works(stack, browser):
    browser.open("keys")
    browser.click("New key")
    browser.type("Name", unique())
    browser.click("moderate")
    browser.click("Create key")
    browser.sees("The key is ready")

    key = browser.run("return document.querySelector('.secret').value")
    browser.click("Done")

    stack.client(key).get("/v1/reports").expect(200)
    wait_until(lambda: key not in browser.driver.page_source)


def test_a_reset_code_sets_a_new_password_and_stays_out_of_the_audit_log(stack, browser):
    user = stack.signup()
    browser.open(f"users/{user.id}")
    browser.click("Reset code")
    browser.click("Issue code")
    browser.sees("Pass this code on")

    code = browser.run("return document.querySelector('.secret').value")
    browser.click("Done")

    reply = stack.anonymous.post("/v1/password-resets", {"code": code, "password": unique("new ")})
    assert reply.expect(201)["user"]["id"] == user.id
    browser.open("audit")
    browser.sees(f"Issue a reset code for user {user.id}")
    assert code not in browser.driver.page_source


def test_a_viewer_signs_in_is_offered_no_changes_and_signs_out(stack, browser):
    viewer, user = new_operator(sign_in(stack), "viewer"), stack.user()
    browser.click("Sign out")
    browser.type("Name", viewer.name)
    browser.type("Password", "not the password\n")
    browser.sees("The name or the password is wrong.")

    browser.type("Password", viewer.password + "\n")
    browser.sees("Overview")
    browser.open(f"users/{user.id}")
    assert not any(words in browser.text() for words in ["Ban", "New push", "Server keys"])
    browser.open("keys")
    browser.sees("This page needs the admin role")

    stack.sql("DELETE FROM operator_sessions")
    browser.click("Items")
    browser.sees("Your session has ended")
    browser.type("Name", "admin")
    browser.type("Password", stack.env["BELFRY_ADMIN_PASSWORD"] + "\n")
    browser.sees("The newest public items", "Server keys")


def test_the_overview_says_what_is_down_while_mysql_is(stack, browser):
    browser.open()

    with stack.down("mysql"):
        browser.driver.refresh()
        wait_until(lambda: browser.run("return [...document.querySelectorAll('.services li')]"
                                       ".some(each => /MySQL.*Down/s.test(each.innerText))"))
        browser.open("items")
        browser.sees("This did not load")

    wait_until(lambda: browser.open("audit") or "Sign in" in browser.text())
