"""Fails if modules import each other in a circle, even from inside a function."""

import graphlib
import sys

import grimp

graph = grimp.build_graph("streamproc", cache_dir=None)
imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
try:
    graphlib.TopologicalSorter(imports).prepare()
except graphlib.CycleError as error:
    sys.exit("These modules import each other in a circle: " + " <- ".join(error.args[1]))
