"""Routes every import of AllenNLP through `nested_structs.compat.importer`.

A `.pth` file imports a copy of this module whenever Python starts, so that the repairs are there
whatever a program imports first, and in distributed workers. It must therefore import nothing.
"""

import sys


class AllenNlpFinder:
    def find_spec(self, name: str, path: "list[str] | None" = None, target: object = None):  # type: ignore[no-untyped-def]
        if name.partition(".")[0] not in ("allennlp", "allennlp_models"):
            return None
        from nested_structs.compat.importer import find_spec

        return find_spec(name, path)


if not any(type(finder).__name__ == "AllenNlpFinder" for finder in sys.meta_path):
    sys.meta_path.insert(0, AllenNlpFinder())  # type: ignore[arg-type]
