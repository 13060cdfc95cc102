"""Operators of the console: as HTTP callers, and in a real Chromium."""

import shutil
import urllib.parse

from harness import unique, wait_until
from selenium import webdriver
from selenium.common.exceptions import (ElementClickInterceptedException,
                                        StaleElementReferenceException)
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

API = "/admin/api"


def try_sign_in(stack, name, password, **headers):
    caller = stack.client(headers={"X-CSRF-Token": "signed-out", **headers})
    return caller.post(f"{API}/session", {"name": name, "password": password})


def sign_in(stack, name="admin", password=None):
    """A client with the cookie and the CSRF token. It has `name` and `password`."""
    password = password or stack.env["BELFRY_ADMIN_PASSWORD"]
    reply = try_sign_in(stack, name, password).expect(201)
    client = stack.client(headers={"Cookie": reply.headers["Set-Cookie"].split(";")[0],
                                   "X-CSRF-Token": reply["csrf_token"]})
    client.name, client.password = name, password
    return client


def new_operator(admin, role):
    name = unique(role)
    password = admin.post(f"{API}/operators", {"name": name, "role": role})["secret"]
    return sign_in(admin.stack, name, password)


def operator_path(name):
    return f"{API}/operators/{urllib.parse.quote(name, safe='')}"


def start_chromium():
    """It reaches only our own pages, and its sandbox cannot start as root or in a container."""
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    for flag in ["headless", "disable-gpu", "disable-quic", "disable-dev-shm-usage", "no-first-run",
                 "disable-background-networking", "disable-component-update", "disable-sync",
                 "no-proxy-server", "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
                 "window-size=1280,900", "no-sandbox"]:
        options.add_argument(f"--{flag}")
    return webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)


class Browser:
    """Finds things as a person does, by their words. An open dialog hides the page behind it."""

    def __init__(self, stack):
        self.stack = stack
        self.driver = start_chromium()

    def run(self, script, *args):
        return self.driver.execute_script(script, *args)

    def scope(self):
        return self.run("return document.querySelector('dialog') || document.body")

    def text(self):
        return self.run("return (document.querySelector('dialog') || document.body).innerText")

    def sees(self, *phrases):
        try:
            wait_until(lambda: all(map(self.text().__contains__, phrases)), timeout=30)
        except AssertionError:
            raise AssertionError(f"the page lacks one of {phrases}:\n{self.text()}") from None

    def act(self, xpath, action):
        """Waits for the first element that is shown. Pages redraw, so one can vanish meanwhile."""
        def attempt():
            try:
                for element in self.scope().find_elements(By.XPATH, xpath):
                    if element.is_displayed():
                        action(element)
                        return True
            except (StaleElementReferenceException, ElementClickInterceptedException):
                pass
            return False

        wait_until(attempt, xpath, timeout=30)

    def click(self, words, within=""):
        self.act(f'.{within}//*[self::a or self::button or self::summary or self::label/input]'
                 f'[normalize-space()="{words}" or span/text()="{words}"]',
                 lambda element: element.click())

    def type(self, label, keys):
        def replace(element):
            element.clear()
            element.send_keys(keys)

        self.act(f'.//*[@id=//label[.="{label}"]/@for or @aria-label="{label}"]', replace)

    def press(self, keys):
        self.driver.switch_to.active_element.send_keys(keys)

    def open(self, page=""):
        """Returns once the page has loaded all that it shows."""
        self.run("history.pushState(null, '', arguments[0]);"
                 "dispatchEvent(new Event('hashchange'))", f"#/{page}")
        self.settle()

    def settle(self):
        wait_until(lambda: self.run(
            "return document.querySelector('h1') && !document.querySelector('.loading')"),
            timeout=30)

    def visit_signed_out(self):
        self.driver.execute_cdp_cmd("Network.clearBrowserCookies", {})
        self.driver.get(f"{self.stack.url}/admin")
        self.sees("Sign in to Belfry")

    def sign_in(self, name="admin", password=None):
        self.visit_signed_out()
        self.type("Name", name)
        self.type("Password", (password or self.stack.env["BELFRY_ADMIN_PASSWORD"]) + "\n")
        self.sees("Overview")

    def resize(self, width, height):
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})

    def overflow(self):
        """How far the page can be scrolled sideways."""
        return self.run("const page = document.documentElement;"
                        "return page.scrollWidth - page.clientWidth")

    def faults(self):
        """Script errors and breaches of the content policy since the last call."""
        return [line["message"] for line in self.driver.get_log("browser")
                if line["source"] != "network"]
