from ..entry import Behaviour, Library, Renamed

RELEASE_NOTES = "https://pillow.readthedocs.io/en/stable/releasenotes/{}.html"
FILTERS = {"ANTIALIAS": "LANCZOS", "CUBIC": "BICUBIC", "LINEAR": "BILINEAR"}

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
            example="""
                from PIL import Image
                r = list(Image.frombytes('L', (4, 1), bytes([0, 0, 7, 7])).resize((2, 1)).tobytes())
            """,
        ),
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
)
