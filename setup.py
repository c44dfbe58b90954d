"""Finds the packages, which setup.cfg cannot do while some of them lie outside picasso/."""

from setuptools import find_namespace_packages, setup

setup(
    packages=[
        *find_namespace_packages(include=["picasso", "picasso.*"], exclude=["*.__pycache__"]),
        "picasso.models",
        "picasso.takes",
    ],
    package_dir={"picasso": "picasso", "picasso.models": "models", "picasso.takes": "demo/takes"},
)
