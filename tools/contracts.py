"""The one rule for which import-linter has no contract of its own."""

import graphlib
from typing import cast

from grimp import ImportGraph
from importlinter import Contract, ContractCheck, fields, output


class NoCycles(Contract):
    """No chain of imports leads back to its start. A package's `__init__` is a module too."""

    late_imports = fields.SetField(subfield=fields.StringField())

    def check(self, graph: ImportGraph, verbose: bool, **kwargs: object) -> ContractCheck:
        importers = {
            module: graph.find_modules_that_directly_import(module) for module in graph.modules
        }
        for line in cast(set[str], self.late_imports):
            importer, imported = line.split(" -> ")
            importers[imported].remove(importer)
        try:
            graphlib.TopologicalSorter(importers).prepare()
        except graphlib.CycleError as error:
            _, cycle = error.args
            return ContractCheck(kept=False, metadata={"cycle": cycle})
        return ContractCheck(kept=True)

    def render_broken_contract(self, check: ContractCheck) -> None:
        output.print_error(" -> ".join(check.metadata["cycle"]))
