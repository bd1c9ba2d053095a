from ..entry import Behaviour, ChangedDefault, Library, Renamed, Replaced, ReportedBehaviour, StandIn

RELEASE_NOTES = "https://pillow.readthedocs.io/en/stable/releasenotes/{}.html"
FILTERS = {"ANTIALIAS": "LANCZOS", "CUBIC": "BICUBIC", "LINEAR": "BILINEAR"}
CHANGES = "https://github.com/python-pillow/Pillow/blob/main/CHANGES.rst"
_PICTURE = """
import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps
picture = Image.fromarray((np.arange(1800) * 37 % 251).astype('uint8').reshape(20, 30, 3))
def pixels(image): return list(image.tobytes())
"""

GREY = StandIn(
    name="conversion to grey rounded down, and rounds to the nearest level today",
    helpers={"convert": "pillow.old_convert", "grayscale": "pillow.old_convert"},
    rule="pillow",
    needs_run=True,
    changed_in="7.0",
    link=CHANGES,
    example=f"""{_PICTURE}
row = picture.crop((0, 0, 30, 1))
indexed = Image.frombytes('P', (30, 1), bytes(range(30)))
indexed.putpalette(row.tobytes())
r = [pixels(each.convert('L')) for each in (row, row.convert('RGBA'), indexed)], pixels(ImageOps.grayscale(row))
""",
)
DEEP_PNG = StandIn(
    name="a 16-bit grey PNG was opened with 32-bit pixels, and has mode I;16 today",
    helpers={"open": "pillow.old_open"},
    rule="pillow",
    needs_run=True,
    changed_in="10.3",
    link=CHANGES,
    example=f"""{_PICTURE}
png = '89504e470d0a1a0a0000000d49484452000000010000000110000000006aee47160000000b49444154789c63789500000237014b'
with open('depth.png', 'wb') as file:
    file.write(bytes.fromhex(png + '27cc198b0000000049454e44ae426082'))
depth = np.array(Image.open('depth.png'))
r = depth.dtype.name, depth.tolist()
""",
)
THUMBNAIL = StandIn(
    name="thumbnail rounded its size down and resampled in one step, and does neither today",
    helpers={"thumbnail": "pillow.old_thumbnail"},
    rule="pillow",
    changed_in="7.0",
    link=RELEASE_NOTES.format("7.0.0"),
    example=f"{_PICTURE}picture.thumbnail((4, 4))\nr = picture.size, pixels(picture)",
)
FONT_SIZES = StandIn(
    name="a font's getsize, getsize_multiline and getoffset are gone",
    helpers={
        "getsize": "pillow.font_size",
        "getsize_multiline": "pillow.font_size_multiline",
        "getoffset": "pillow.font_offset",
    },
    rule="pillow",
    changed_in="10.0",
    link=RELEASE_NOTES.format("10.0.0"),
    covers=("PIL.ImageFont.*Font.get*",),
    example=f"{_PICTURE}font = ImageFont.load_default()\nr = font.getsize('cat')",
)
TEXT_SIZES = StandIn(
    name="textsize and multiline_textsize are gone",
    helpers={"textsize": "pillow.text_size", "multiline_textsize": "pillow.multiline_text_size"},
    rule="pillow",
    changed_in="10.0",
    link=RELEASE_NOTES.format("10.0.0"),
    covers=("PIL.ImageDraw.ImageDraw.*textsize",),
    example=f"""{_PICTURE}
draw, font = ImageDraw.Draw(picture), ImageFont.load_default()
r = draw.textsize('cat', font), draw.textsize('a\\ncat', font=font, spacing=2), draw.multiline_textsize('cat', font)
""",
)
CORNERS = ReportedBehaviour(
    name="rectangle took its corners in any order, and raises today unless the upper left comes first",
    rule="pillow",
    needs_run=True,
    changed_in="9.5",
    link=RELEASE_NOTES.format("9.5.0"),
    example=f"""{_PICTURE}
canvas = Image.new('L', (4, 3))
ImageDraw.Draw(canvas).rectangle([(3, 2), (1, 1)], fill=1)
r = pixels(canvas)
""",
)
WIDE_PNG = ReportedBehaviour(
    name="an image of mode I was saved as a 16-bit PNG, and raises today; convert it to I;16 first",
    rule="pillow",
    needs_run=True,
    changed_in="13.0",
    link="https://pillow.readthedocs.io/en/stable/deprecations.html",
    example=f"{_PICTURE}Image.new('I', (1, 1), 60000).save('a.png')\nr = Image.open('a.png').getpixel((0, 0))",
)

LIBRARY = Library(
    "Pillow",
    "PIL",
    "5.2",
    (
        *(
            Renamed(
                name=f"PIL.Image.{old}",
                new=f"PIL.Image.{new}",
                rule="pillow",
                changed_in="10.0",
                link=RELEASE_NOTES.format("10.0.0"),
                example=f"from PIL import Image\nr = int(Image.{old})",
            )
            for old, new in FILTERS.items()
        ),
        *(
            Renamed(
                name=f"{module}.PILLOW_VERSION",
                new=f"{module}.__version__",
                rule="pillow",
                changed_in="9.0",
                link=RELEASE_NOTES.format("9.0.0"),
                example=f"from {module} import PILLOW_VERSION\nr = PILLOW_VERSION[0].isdigit()",
            )
            for module in ("PIL", "PIL.Image")
        ),
        Behaviour(
            name="resize took the nearest pixel",
            rule="pillow",
            changed_in="7.0",
            link=RELEASE_NOTES.format("7.0.0"),
            covers=("PIL.Image.Image.resize(resample=)",),
            example="""
                from PIL import Image
                r = list(Image.frombytes('L', (4, 1), bytes([0, 0, 7, 7])).resize((2, 1)).tobytes())
            """,
        ),
        Replaced(
            name="PIL.ImageOps.fit",
            helper="pillow.old_fit",
            rule="pillow",
            changed_in="5.3",
            link=CHANGES,
            covers=("PIL.ImageOps.fit(method=)",),
            example=f"""{_PICTURE}
r = pixels(ImageOps.fit(picture, (3, 4))), pixels(ImageOps.fit(picture, (5, 2), Image.BILINEAR, 0.1, (0.2, 0.7)))
""",
        ),
        ChangedDefault(
            name="PIL.ImageOps.scale",
            keyword="resample",
            position=2,
            was="PIL.Image.NEAREST",
            modules=("PIL.Image",),
            rule="pillow",
            changed_in="7.0",
            link=RELEASE_NOTES.format("7.0.0"),
            example=f"{_PICTURE}r = pixels(ImageOps.scale(picture, 0.1))",
        ),
        Renamed(
            name="PIL.ImageFont.load_default",
            new="PIL.ImageFont.load_default_imagefont",
            rule="pillow",
            changed_in="10.1",
            link=RELEASE_NOTES.format("10.1.0"),
            example=f"{_PICTURE}r = ImageFont.load_default().getmask('cat').size",
        ),
        *(GREY, DEEP_PNG, THUMBNAIL, FONT_SIZES, TEXT_SIZES, CORNERS, WIDE_PNG),
    ),
    compared=(
        "PIL",
        "PIL.Image",
        "PIL.ImageOps",
        "PIL.ImageDraw",
        "PIL.ImageFont",
        "PIL.ImageEnhance",
        "PIL.ImageFilter",
    ),
    without_effect={
        "the same default in another spelling": ("*.rotate(expand=)", "*.line(width=)"),
        "using it raised already": ("*.fromstring", "*.tostring", "*.Image.offset", "PIL.ImageFont.*(font=)"),
        "it was ignored": ("*.show(*",),
    },
)
