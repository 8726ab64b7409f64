import pytest

from .visiting import chromium, hosting, visitor


@pytest.fixture(scope="session")
def built(glyphlab, tmp_path_factory):
    """The whole course, two folders below the host's root."""
    root = tmp_path_factory.mktemp("host")
    glyphlab("export", "site", "--out", "courses/whole", cwd=root, fresh=True)
    return root / "courses/whole"


@pytest.fixture(scope="session")
def site(built):
    with hosting(built.parents[1]) as host:
        yield f"{host}/courses/whole"


@pytest.fixture(scope="session")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    with visitor(browser) as page:
        yield page
