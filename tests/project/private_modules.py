"""An import contract: a module whose name starts with `_` is imported only from inside its package.

So `tailseal._support` serves all of `tailseal`, and `tailseal.mailbox._stores` only the mailbox. The
runner's package is part of the same distribution, and counts as being inside `tailseal`.
"""

from importlinter import Contract, ContractCheck, output


def may_import(importer, imported):
    names = imported.split(".")
    if importer.startswith("tailseal_conformance") and names[0] == "tailseal":
        importer = "tailseal.conformance"
    owners = (".".join(names[:at]) for at, name in enumerate(names) if name.startswith("_"))
    return all(f"{importer}.".startswith(f"{owner}.") for owner in owners)


class PrivateModules(Contract):
    def check(self, graph, verbose):
        forbidden = [
            f"{importer} imports {imported}"
            for importer in sorted(graph.modules)
            for imported in sorted(graph.find_modules_directly_imported_by(importer))
            if not may_import(importer, imported)
        ]
        return ContractCheck(kept=not forbidden, metadata={"forbidden": forbidden})

    def render_broken_contract(self, check):
        for line in check.metadata["forbidden"]:
            output.print_error(line, bold=False)
