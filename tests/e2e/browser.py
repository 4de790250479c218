"""Opens the pages of --format=html in Chromium, and reads them as a person would."""

import os
from contextlib import contextmanager

from harness import tool, wait_until

ROWS = """return [...document.querySelectorAll(arguments[0])]
    .filter((row) => row.offsetParent)
    .map((row) => [...row.children])
    .map((cells) => cells.map((cell) => (cell.querySelector("a, .name") || cell).textContent))"""
PIXEL = """const [x, y] = arguments, canvas = document.querySelector(".flames canvas");
    const copy = document.createElement("canvas").getContext("2d");
    copy.drawImage(canvas, -Math.floor(x * (canvas.width - 1)), -y);
    return [...copy.getImageData(0, 0, 1, 1).data]"""
ROW_HEIGHT = 21


class Browser:
    def __init__(self, driver):
        self.driver = driver

    def open(self, path, place=""):
        self.driver.get("about:blank")
        self.driver.get(f"{path.as_uri()}#{place}")
        self.settle()

    def settle(self):
        """Waits until the page has dealt with what was done to it, and checks its console."""
        self.driver.execute_async_script("requestAnimationFrame(() => setTimeout(arguments[0]))")
        wait_until(lambda: self.all("main[aria-busy=false]"), timeout=60)
        complaints = self.driver.get_log("browser")
        assert not complaints, complaints

    def all(self, selector):
        return self.driver.find_elements("css selector", selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)"
        return self.driver.execute_script(script, selector)

    def rows(self, table):
        """The texts in the rows that are shown."""
        return self.driver.execute_script(ROWS, f"{table} tbody tr")

    def click(self, text):
        """Presses the first link, button or option that has this text."""
        self.driver.find_element(
            "xpath", f'//*[self::a or self::button or self::option][.="{text}"]'
        ).click()
        self.settle()

    def press(self, *keys):
        """Each is some characters, or the name of a key in capitals."""
        from selenium.webdriver import ActionChains, Keys

        for key in keys:
            ActionChains(self.driver).send_keys(getattr(Keys, key, key)).perform()
            self.settle()

    def click_frame(self, across, row):
        """`across` is a fraction of the flame graph's width."""
        from selenium.webdriver import ActionChains

        [canvas] = self.all(".flames canvas")
        size = canvas.size
        x, y = (across - 0.5) * size["width"], (row + 0.5) * ROW_HEIGHT - size["height"] / 2
        ActionChains(self.driver, duration=0).move_to_element_with_offset(
            canvas, x, y
        ).click().perform()
        self.settle()

    def colour(self, across, row):
        """Red, green, blue and alpha in the flame graph, above the label."""
        return self.driver.execute_script(PIXEL, across, row * ROW_HEIGHT + 3)

    def frame(self):
        """The name and figures of the frame that is selected."""
        return self.texts(".frame-figures :is(.subject > :first-child, .figure-value)")

    def prefer(self, scheme):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})


@contextmanager
def chromium(profile):
    """A browser that can resolve no host's name."""
    from selenium import webdriver
    from selenium.webdriver.chrome.service import Service

    options = webdriver.ChromeOptions()
    options.binary_location = tool("chromium")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    for argument in [
        "--headless",
        "--disable-gpu",
        "--disable-dev-shm-usage",
        "--disable-background-networking",
        "--disable-component-update",
        "--no-proxy-server",
        "--host-resolver-rules=MAP * ~NOTFOUND",
        "--window-size=1400,900",
        f"--user-data-dir={profile}",
        *(["--no-sandbox"] if os.geteuid() == 0 else []),  # its sandbox refuses root
    ]:
        options.add_argument(argument)
    with webdriver.Chrome(service=Service(tool("chromedriver")), options=options) as driver:
        yield Browser(driver)
