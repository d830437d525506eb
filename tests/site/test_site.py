"""The built site in Chromium, opened from its folder: test_site.py FOLDER"""

import re
import sys
import unittest
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.wait import WebDriverWait

ROOT = Path(__file__).resolve().parents[2]
SITE = Path(sys.argv.pop(1)).resolve()


class Site(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        options = webdriver.ChromeOptions()
        # Chromium's sandbox does not start as root.
        for argument in ("--headless", "--no-sandbox", "--window-size=1400,900"):
            options.add_argument(argument)
        cls.browser = webdriver.Chrome(service=Service("/usr/bin/chromedriver"), options=options)
        cls.addClassCleanup(cls.browser.quit)

    def tearDown(self):
        errors = [entry for entry in self.browser.get_log("browser") if entry["level"] == "SEVERE"]
        self.assertEqual(errors, [])

    def open(self, page):
        self.browser.get((SITE / page).as_uri())

    def wait_for(self, condition):
        return WebDriverWait(self.browser, 15, 0.05).until(condition)

    def all(self, selector):
        return self.wait_for(lambda browser: browser.find_elements(By.CSS_SELECTOR, selector))

    def search(self, text):
        """Types it, and returns the addresses of the results within the site."""
        box = self.all("#search input")[0]
        box.clear()
        box.send_keys(text)
        self.all("#search-results > *")
        return self.browser.execute_script(
            "return [...document.querySelectorAll('#search-results a')]"
            ".map(link => link.getAttribute('href'))"
        )

    def test_words_of_the_manual_are_found(self):
        self.open("group__views.html")
        for text, wanted in (
            ("vdif", "manual-formats-vdif2"),
            ("gguf", "manual-command-model-files"),
            ("stochastic", "manual-numbers-stochastic-rounding"),
            ("transpose", "manual-views-reshaping"),
            ("black level", "manual-formats-options"),
            ("how to pin memory", "manual-memory"),
            ("Dask", "manual-python"),
            ("BayerGB12Packed", "other-names-for-camera-formats"),
            ("srggb14_csi2p", "other-names-for-camera-formats"),
            ("pv_view_sli", "group__reshaping"),
            ("PV_SCALE_IS_GAIN", "manual-numbers-flags"),
        ):
            with self.subTest(text):
                self.assertIn(wanted, " ".join(self.search(text)))
        self.assertEqual(self.search("zebra: *("), [])

    def test_each_format_comes_first_under_its_name(self):
        table = (ROOT / "docs" / "formats.md").read_text()
        names = re.findall(r"^### (\w+)$", table, re.MULTILINE)
        self.assertGreater(len(names), 20)
        self.open("index.html")
        for name in names:
            self.assertEqual(self.search(name)[0], f"manual-formats.html#manual-formats-{name}")
        for name in re.findall(r"^\| `(\w+)` \|", table, re.MULTILINE):
            self.assertIn("manual-formats", " ".join(self.search(name)), name)

    def test_the_results_fit_the_window(self):
        self.addCleanup(self.browser.set_window_size, 1400, 900)
        for width in (1400, 900, 500):
            self.browser.set_window_size(width, 900)
            self.open("manual-views.html")
            self.search("pitch")
            box = self.all("#search-results")[0].rect
            self.assertTrue(0 <= box["x"] < box["x"] + box["width"] <= width, (width, box))

    def test_enter_goes_to_a_function(self):
        self.open("manual-views.html")
        self.search("pv_promote()")
        self.all("#search input")[0].send_keys(Keys.ENTER)
        self.assertIn("pv_promote", self.all(":target + .memtitle")[0].text)

    def test_long_pages_have_contents_and_the_sidebar_has_their_sections(self):
        for source in sorted(ROOT.glob("docs/*.md")):
            titles = re.findall(r"^## (.+)$", source.read_text().replace("`", ""), re.MULTILINE)
            if len(titles) < 4:
                continue
            self.open(f"manual-{source.stem}.html")
            self.assertEqual([link.text for link in self.all(".toc .level1 > a")], titles)
            rows = self.all("#selected + .children_ul > li > .item .label")
            self.wait_for(lambda _, rows=rows: rows[-1].text)
            self.assertEqual([row.text for row in rows], titles)


if __name__ == "__main__":
    unittest.main()
