import argparse
import warnings
from importlib import import_module

SUITES = ("targets", "metrics", "untuned", "objects", "commands", "course", "grading", "copies")

parser = argparse.ArgumentParser(description="Time GlyphLab beside its peers. Needs: pip install -e '.[dev,peers]'")
parser.add_argument("suites", nargs="*", help=f"any of {', '.join(SUITES)}; default: all")
warnings.simplefilter("ignore")
for name in parser.parse_args().suites or SUITES:
    if name not in SUITES:
        parser.error(f"no suite {name}")
    print(f"\n## {name}\n", flush=True)
    import_module(f"benchmarks.{name}").main()
