"""The course as a static web site: `pages` to read, and JupyterLite to work in, which `runtime` gives its Python."""
