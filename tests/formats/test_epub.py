import pytest

from dog_memory.formats.builder import Unreadable
from tests.formats.samples import epub, text_of

CHAPTERS = {"z%20one.xhtml": "<script/><h2>One</h2>first&nbsp;page", "a.xhtml": "<p>second</p>"}
TEXT = "# Book\n\n## One\nfirst page\nsecond\n"


def with_encrypted(name):
    listing = f'<encryption><CipherReference URI="{name}"/></encryption>'
    return {**epub(CHAPTERS), "META-INF/encryption.xml": listing}


def test_chapters_follow_the_spine():
    assert text_of("a.epub", epub(CHAPTERS)) == TEXT


def test_a_scrambled_font_is_not_drm():
    assert text_of("a.epub", with_encrypted("book/font.otf")) == TEXT


def test_drm_is_named_as_the_reason():
    with pytest.raises(Unreadable, match="DRM"):
        text_of("a.epub", with_encrypted("book/a.xhtml"))
