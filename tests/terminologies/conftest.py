import pytest

from support.content import edition, imported


@pytest.fixture(scope="session")
def edition_home(tmp_path_factory, catalog):
    """A home whose SNOMED CT is the invented edition, taken as complete."""
    folder = tmp_path_factory.mktemp("edition")
    catalog.cache.mkdir(exist_ok=True)
    (folder / "cache").symlink_to(catalog.cache)
    imported(folder, edition().save(folder / "edition.zip"), partial=False)
    return folder
