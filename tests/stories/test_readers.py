import io
import textwrap
import zipfile
from base64 import b64decode

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from lxml import etree, html
from PIL import Image

from wordtone.errors import StoryError
from wordtone.stories.document import text_of
from wordtone.stories.readers import read_document

PARAGRAPHS = [
    "It was a cold night, and the café by the river had been shut for an hour when the stranger came down the hill "
    "with a lantern in one hand and a very wet cat in the other.",
    "“Is anyone there?” he called.",
    "Nobody answered him, so he sat down on the step, put the cat inside his coat, and waited for the long night to "
    "end. The river went by. Somewhere a clock struck two, and then thought better of it.",
]


def blocks(document):
    return [(block.tag, text_of(block)) for block in document.body]


def markup(document):
    etree.strip_attributes(document.body, "data-source")
    return html.tostring(document.body, encoding="unicode")


@pytest.mark.parametrize("width", [40, 72, 1000])
@pytest.mark.parametrize("between, indent", [("\n\n", ""), ("\n", "    "), ("\n\n\n", "  ")])
def test_plain_text_gives_the_same_paragraphs_however_it_is_laid_out(document, width, between, indent):
    wrapped = [textwrap.fill(paragraph, width, initial_indent=indent) for paragraph in PARAGRAPHS]
    read = document("The Stranger\n\n" + between.join(wrapped), "a.txt")
    assert blocks(read) == [("h1", "The Stranger"), *(("p", paragraph) for paragraph in PARAGRAPHS)]
    assert "<br>" not in markup(read)


@pytest.mark.parametrize("encoding, newline", [("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("cp1252", "\r")])
@pytest.mark.parametrize("name", ["a.txt", "a.md"])
def test_files_as_editors_save_them(document, encoding, newline, name):
    text = "---\ntitle: Café\n---\n" + "\n\n".join(PARAGRAPHS)
    read = document(text.replace("\n", newline).encode(encoding), name)
    assert read.title == "Café"
    assert blocks(read) == [("p", paragraph) for paragraph in PARAGRAPHS]


def test_plain_text_keeps_verse_chapters_and_rules(document):
    text = f"Tales\nby Ann Lee\n\nCHAPTER I.\n\n{PARAGRAPHS[0]}\n\n* * *\n\nRoses are red,\nViolets are <b>.\n"
    read = document(text, "a.txt")
    assert [tag for tag, _ in blocks(read)] == ["h1", "p", "h2", "p", "hr", "p"]
    assert "Roses are red,<br>\nViolets are &lt;b&gt;." in markup(read)


def test_plain_text_with_a_heading_straight_above_its_text_or_double_spaced(document):
    first, last = (textwrap.fill(PARAGRAPHS[n], 60) for n in (0, 2))
    read = document(f"Run, Cat!\n\nCHAPTER I\nThe Cafe\n\n{first}\n\nThe Step\n{last}", "a.txt")
    assert blocks(read) == [
        ("h1", "Run, Cat!"),
        ("h2", "CHAPTER I The Cafe"),
        ("p", PARAGRAPHS[0]),
        ("h2", "The Step"),
        ("p", PARAGRAPHS[2]),
    ]
    for newline in ("\n\n", "\r\r\n"):
        read = document(f"{first}\n\n{last}".replace("\n", newline), "a.txt")
        assert blocks(read) == [("p", PARAGRAPHS[0]), ("p", PARAGRAPHS[2])]


@pytest.mark.parametrize("between", ["\n", "\n\n"])
def test_a_list_of_captions_has_no_title(document, between):
    captions = ["Walrus in the Arctic Ocean", "Tulip fields in spring", "rocks", "Alpine marmots, Austria"]
    assert blocks(document(between.join(captions), "a.txt")) == [("p", caption) for caption in captions]


@pytest.mark.parametrize(
    "block",
    ['+++\ntitle = "A: B"\nauthors = ["X", "Y"]\n+++', "---\ntitle: A: B\nauthor: X, Y\n---"],
)
def test_front_matter(document, block):
    read = document(f"{block}\n\nText.")
    assert (read.fields, read.front_matter) == ({"title": "A: B", "author": "X, Y"}, block)


def test_a_rule_at_the_top_is_not_front_matter(document):
    assert blocks(document("---\n\nOne day.\n\n---\n\nTwo.")) == [
        ("hr", ""),
        ("p", "One day."),
        ("hr", ""),
        ("p", "Two."),
    ]


def test_markdown_shows_unknown_tags_as_text(document):
    assert blocks(document("Dear <your name>, <b>hi</b>.\n\n<script>go()</script>")) == [
        ("p", "Dear <your name>, hi."),
        ("p", "<script>go()</script>"),
    ]


def test_a_web_page_loses_its_furniture_and_keeps_its_emphasis(document):
    page = """<html><head><meta charset="iso-8859-2"><title>Site</title><style>.c1{font-weight:700}</style></head><body>
    <nav>Home</nav><table><tr><td><b><h1>Łódź</h1><div>One <span class="c1">two</span>
    <span style="font-style: italic">three</span></div></b><p hidden>no</p>loose<ul><li>a</li><ul><li>b</li></ul></ul>
    <a href="#gone">x</a> <a href="a b.html">y</a></td></tr></table>"""
    read = document(page.encode("iso-8859-2"), "a.html")
    assert [tag for tag, _ in blocks(read)] == ["h1", "p", "p", "ul", "p"]
    assert read.title == "Łódź"
    assert read.body.xpath("p/span/strong/text() | p/span/em/text() | ul/li/ul/li/text()") == ["two", "three", "b"]
    assert read.body.xpath("//@href") == ["a%20b.html"]


def docx(body, picture=b""):
    spaces = (
        'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
        'xmlns:v="urn:schemas-microsoft-com:vml" '
        'xmlns:wp="http://schemas.openxmlformats.org/drawingml/2006/wordprocessingDrawing" '
        'xmlns:a="http://schemas.openxmlformats.org/drawingml/2006/main" '
        'xmlns:pic="http://schemas.openxmlformats.org/drawingml/2006/picture" '
        'xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships"'
    )
    names = ("Title", "heading 2", "Source Code", "caption")
    styles = "".join(f'<w:style w:type="paragraph" w:styleId="{n[0]}"><w:name w:val="{n}"/></w:style>' for n in names)
    links = {"link": "https://example.org/", "in": "media/a.png", "out": "file:///etc/a.png"}
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("word/document.xml", f"<w:document {spaces}><w:body>{body}</w:body></w:document>")
        archive.writestr("word/styles.xml", f"<w:styles {spaces}>{styles}</w:styles>")
        archive.writestr(
            "word/_rels/document.xml.rels",
            '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">'
            + "".join(f'<Relationship Id="{key}" Type="x" Target="{to}"/>' for key, to in links.items())
            + "</Relationships>",
        )
        archive.writestr("word/media/a.png", picture)
    return file.getvalue()


def test_docx_keeps_its_styles_links_and_pictures(make, folder, tmp_path):
    def styled(style, text):
        return f'<w:p><w:pPr><w:pStyle w:val="{style}"/></w:pPr><w:r><w:t>{text}</w:t></w:r></w:p>'

    body = (
        styled("T", "Notes")
        + styled("h", "Day")
        + '<w:p><w:r><w:rPr><w:i/></w:rPr><w:t>A red </w:t></w:r><w:hyperlink r:id="link"><w:r><w:t>barn</w:t></w:r>'
        + '</w:hyperlink></w:p><w:p><w:r><w:pict><v:imagedata r:id="in"/></w:pict></w:r></w:p>'
        + styled("c", "The barn")
        + styled("S", "a = 1")
        + styled("S", "b = 2")
    )
    book = make(docx(body, (folder / "red.png").read_bytes()), "book.html", "a.docx")
    assert [(scene.origin, scene.picture.name) for scene in book.scenes] == [("own", "a.docx")]
    page = html.parse(tmp_path / "book.html")
    found = page.xpath("//h1/text() | //h2/text() | //em/text() | //a/@href | //img/@alt | //pre/text()")
    assert found == ["Notes", "Day", "A red ", "https://example.org/", "The barn", "a = 1\nb = 2"]


def test_docx_gives_only_what_word_shows(document):
    def drawing(label, crop):
        return (
            f'<w:p><w:r><w:drawing><wp:inline><wp:extent cx="914400" cy="914400"/><wp:docPr id="1" {label}/>'
            f'<a:graphic><a:graphicData><pic:pic><pic:blipFill><a:blip r:embed="in"/><a:srcRect {crop}/>'
            "</pic:blipFill></pic:pic></a:graphicData></a:graphic></wp:inline></w:drawing></w:r></w:p>"
        )

    whole, file = Image.new("RGB", (40, 20), "red"), io.BytesIO()
    whole.paste("blue", (0, 0, 10, 20))
    whole.save(file, "PNG")
    runs = '<w:r><w:rPr><w:vanish/></w:rPr><w:t>Private.</w:t></w:r><w:r><w:rPr><w:vanish w:val="0"/></w:rPr>'
    body = f"<w:p>{runs}<w:t>A barn.</w:t></w:r></w:p>" + drawing('descr="Our logo"', 'l="25000" b="50000" t="-9"')
    read = document(docx(body + drawing("", ""), file.getvalue()), "a.docx")
    assert text_of(read.body) == "A barn."
    assert [(img.get("alt"), img.get("width")) for img in read.addresses] == [("Our logo", "96"), ("", "96")]
    cut, kept = (b64decode(address.partition(",")[2]) for address in read.addresses.values())
    assert (Image.open(io.BytesIO(cut)).getcolors(), kept) == ([(300, (255, 0, 0))], file.getvalue())


def test_a_saved_page_gives_its_real_pictures_and_no_icons(document):
    page = """<h1><svg aria-hidden="true"><use href="#link"/></svg>Barns</h1>
    <img src="page_files/a.jpg" data-src="https://example.org/a.jpg"><img src="blank.gif" data-src="b.jpg">
    <img srcset="c.jpg 1x, c2.jpg 2x"><img src="d.gif">"""
    assert list(document(page, "a.html").addresses.values()) == ["page_files/a.jpg", "b.jpg", "c.jpg", "d.gif"]


@pytest.mark.parametrize(
    "name, content, cause",
    [
        ("a.pdf", "x", ".pdf files are not supported"),
        ("a.txt", "{\\rtf1 x}", "not plain text"),
        ("a.txt", b"\x89PNG\0\0", "not plain text"),
        ("a.docx", "x", "not a DOCX"),
        ("a.html", "<div>" * 5000 + "x", "nested more than"),
        ("a.md", ">" * 5000 + "x", "nested more than"),
        ("a.md", "word " * 300_000, "over the limit"),
    ],
    ids=range(7),
)
def test_a_file_that_cannot_be_used_is_named(document, name, content, cause):
    with pytest.raises(StoryError, match=f"{name}.*{cause}"):
        document(content, name)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(StoryError, match=r"gone\.md: No such file"):
        read_document(tmp_path / "gone.md")


_TAGS = ["p", "b", "a", "div", "ul", "li", "h2", "table", "tr", "td", "dl", "dt", "dd", "figure", "figcaption", "pre"]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=80)
@given(st.lists(st.sampled_from([f"<{end}{tag}>" for tag in _TAGS for end in ("", "", "/")] + ["w"] * 20), max_size=30))
def test_any_tag_soup_keeps_its_words_and_is_well_nested(document, parts):
    body = document("".join(["<body>", *parts]), "a.html").body
    assert body.text_content().count("w") == parts.count("w")
    assert not "".join(body.xpath("text() | .//ul/text()")).strip()
    assert not body.xpath("b | a | .//div | .//ul/*[not(self::li)] | .//li[not(parent::ul)] | .//p//p | .//b//p")
