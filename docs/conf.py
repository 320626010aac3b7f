"""Sphinx configuration."""

from semantic_f1_score import __version__

project = "Semantic F1"
release = __version__
autodoc_mock_imports = ["torch", "torchmetrics"]
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
exclude_patterns = ["_build"]
default_role = "code"
autodoc_member_order = "bysource"
autodoc_typehints = "none"
myst_heading_anchors = 3
html_theme = "furo"
html_show_copyright = False
napoleon_use_ivar = True
