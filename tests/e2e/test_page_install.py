"""The page's tab "What do I install?"."""

import pytest
from browsing import MARKUP, accessibility_faults, drop, leader
from playwright.sync_api import expect


@pytest.fixture
def tab(page):
    page.get_by_role("link", name="What do I install?").click()
    expect(page.get_by_label("GPU")).to_be_visible()  # Chromium loses a drop if the page changes under it
    return page


def fill(tab, system="linux", **fields):
    tab.get_by_label("System").select_option(system)
    for name, value in fields.items():
        tab.locator(f"#order [name={name}]").fill(value)


def command(tab):
    return tab.locator("#prescription .snippet code").last


@pytest.mark.parametrize(
    "gpu, driver, system, typed, packages",
    [
        ("RTX 5090", "570", "linux", "torch, torchvision", ["torch", "torchvision"]),
        ("GTX 1080 Ti", "535", "windows", "pip install 'torch >= 2.1, < 2.7'", ["torch>=2.1,<2.7"]),
        ("H100", "550", "linux", "vllm", ["vllm"]),
        ("GB10", "580", "linux-arm", "torch torchvision", ["torch", "torchvision"]),
    ],
)
def test_gives_the_command_of_prescribe(tab, cuwhy, gpu, driver, system, typed, packages):
    fill(tab, system, gpu=gpu, driver=driver, python="3.12", packages=typed)
    tab.get_by_role("button", name="Get the command").click()
    options = ["--gpu", gpu, "--driver", driver, "--system", system, "--python", "3.12"]
    expect(command(tab)).to_have_text(cuwhy.json("prescribe", *packages, *options)["command"])
    expect(leader(tab)).to_contain_text(gpu)


def test_a_jetson_is_asked_for_its_jetpack_and_not_its_driver(tab, cuwhy):
    fill(tab, "jetpack 6.2", gpu="Jetson AGX Orin", packages="torch")
    expect(tab.get_by_label("Driver")).to_be_disabled()
    tab.keyboard.press("Enter")
    native = cuwhy.json("prescribe", "torch", "--gpu", "Jetson AGX Orin", "--jetpack", "6.2")
    expect(command(tab)).to_have_text(native["command"])


def test_keyboard_alone_leads_to_a_command(tab):
    def tab_to(selector):
        for _ in range(30):
            tab.keyboard.press("Tab")
            if tab.locator(f"{selector}:focus").count():
                return
        pytest.fail(f"{selector} cannot be reached")

    tab_to("[name=gpu]")
    tab.keyboard.type("A100")
    tab_to("#common button")
    tab.keyboard.press("Space")
    expect(tab.get_by_role("button", name="torch", exact=True)).to_have_attribute("aria-pressed", "true")
    tab.keyboard.press("Control+Enter")
    expect(leader(tab).locator("h2")).to_be_focused()
    expect(tab.locator(".warning:visible")).to_have_text("No driver was judged; name one")
    tab_to(".copy")
    tab.keyboard.press("Enter")
    expect(tab.get_by_role("button", name="Copied")).to_be_visible()
    assert "torch==" in tab.evaluate("navigator.clipboard.readText()")
    assert accessibility_faults(tab) == []


def test_a_changed_choice_takes_the_command_away(tab):
    fill(tab, gpu="A100", packages="torch")
    tab.keyboard.press("Enter")
    expect(command(tab)).to_be_visible()
    fill(tab, gpu="GTX 1080")
    expect(command(tab)).to_have_count(0)


def test_what_stands_in_the_way_is_named(tab):
    fill(tab, gpu="RTX 5090", driver="570", packages="torch<2.3")
    tab.keyboard.press("Enter")
    expect(leader(tab)).to_contain_text("No set of releases fits")
    expect(command(tab)).to_have_count(0)


@pytest.mark.parametrize(
    "fields, reason",
    [
        ({"gpu": MARKUP, "packages": "torch"}, "No GPU is known as '<img"),
        ({"gpu": "A100", "driver": "12.4", "packages": "torch"}, "not a driver's version"),
        ({"gpu": "A100", "python": "three", "packages": "torch"}, "such as 3.12"),
        ({"gpu": "A100"}, "Name a package"),
    ],
)
def test_wrong_choices_get_a_reason(tab, fields, reason):
    fill(tab, **fields)
    tab.keyboard.press("Enter")
    expect(tab.get_by_role("alert")).to_contain_text(reason)
    expect(tab.get_by_role("alert")).not_to_contain_text("--")


def test_a_requirements_file_is_judged_for_the_gpu(tab, tmp_path):
    (tmp_path / "requirements.txt").write_text("numpy\n-r gpu.txt\n")
    (tmp_path / "gpu.txt").write_text("torch==2.1.0\n")
    (tmp_path / "train.log").write_text("step 1\n")
    drop(tab, tmp_path)
    expect(tab.get_by_label("GPU")).to_be_focused()
    fill(tab, gpu="RTX 5090", driver="570")
    tab.get_by_role("button", name="Judge it").click()
    expect(leader(tab)).to_have_attribute("data-cause", "gpu-too-new")
    expect(tab.locator("#prescription .line mark")).to_have_text("torch==2.1.0")
    assert accessibility_faults(tab) == []
    fill(tab, gpu="A100")
    tab.keyboard.press("Enter")
    expect(leader(tab)).to_contain_text("No fault found")


def test_a_lock_file_is_judged(tab, tmp_path):
    source = 'source = { registry = "https://download.pytorch.org/whl/cu118" }'
    (tmp_path / "uv.lock").write_text(f'[[package]]\nname = "torch"\nversion = "2.4.0+cu118"\n{source}\n')
    fill(tab, gpu="B200")
    tab.locator("#picker").set_input_files(tmp_path / "uv.lock")
    expect(leader(tab)).to_have_attribute("data-cause", "gpu-too-new")


def test_fits_a_phone(tab):
    tab.set_viewport_size({"width": 320, "height": 640})
    fill(tab, gpu="RTX 4090", packages="vllm flash-attn")
    tab.keyboard.press("Enter")
    expect(leader(tab).locator("h2")).to_be_in_viewport()
    assert tab.evaluate("document.documentElement.scrollWidth") == 320
