"""Builds nested_structs with a repaired AllenNLP beside it: docs/project/allennlp.md says why."""

import runpy
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from setuptools import find_packages, setup
from setuptools.command.build_py import build_py

UPSTREAM_WHEELS = {
    "allennlp": "d840f2cb285ded77f48fbe5c8f52fe955dc48d4462cae2baf4668eca10dd42fb",
    "allennlp_models": "2bd0f7f80e9b26182314e2b6534e6e8a414b2894db11065673aa7aca15554785",
}
UPSTREAM_VERSION = "2.10.1"

REQUIREMENTS = [
    "filelock>=3.3",
    "gensim>=4.2",
    "indic_transliteration>=2.3",
    "onnxruntime>=1.17",
    "platformdirs>=3",
    "pooch>=1.7",
    "lxml>=5",
    "pyahocorasick>=2",
    "pylatexenc>=2.10",
    "rapidfuzz>=3",
    "regex",
    "safetensors>=0.4.3",
    "tqdm>=4.62",
    "vidyut>=0.4,<0.5",
]
# What AllenNLP imports, without its upper bounds.
UPSTREAM_REQUIREMENTS = [
    "base58>=2.1.1",
    "cached-path>=1.6",
    "conllu>=4.4",
    "dill>=0.3.4",
    "fairscale>=0.4.13",
    "h5py>=3.6",
    "huggingface-hub>=0.23",
    "jsonnet>=0.22",
    "lmdb>=1.2.1",
    "more-itertools>=9",
    "nltk>=3.6.5",
    "numpy>=1.24",
    "scikit-learn>=1.0.1",
    "scipy>=1.7.3",
    "sentencepiece>=0.1.96",
    "spacy>=3.7",
    "tensorboardX>=2.6",
    "termcolor>=1.1",
    "torch>=2.6",  # transformers 5 turns an older one off.
    "transformers>=4.41,<6",
]
TABLES = ["openpyxl>=3.1", "pandas>=1.5", "pyarrow>=12"]
SERVE = ["fastapi>=0.168", "httptools>=0.6", "uvicorn>=0.58"]
RAY = ["ray[data]>=2.61"]
WANDB = ["wandb>=0.32"]
EXTRAS = {
    "allennlp-models": ["ftfy", "word2number"],  # For its generation and reading comprehension.
    "plot": ["matplotlib>=3.5"],
    "ray": RAY,
    "serve": SERVE,
    "tables": TABLES,
    "wandb": WANDB,
    "dev": [
        *SERVE,
        *RAY,
        *TABLES,
        *WANDB,
        "axe-playwright-python",
        "bioc",
        "build",
        "hypothesis",
        "import-linter<2.6",  # The latest needs a newer rich than cached-path allows.
        "matplotlib>=3.5",
        "mypy",
        "playwright",
        "pytest",
        "pytest-xdist",
        "ruff",
        "websockets>=15",
    ],
}


def add_upstream(target: Path) -> None:
    """Puts AllenNLP's repaired packages in `target`, with their licences but not their pins."""
    repair_package = runpy.run_path("nested_structs/compat/edits.py")["repair_package"]
    with tempfile.TemporaryDirectory() as scratch:
        requirements = Path(scratch, "requirements.txt")
        requirements.write_text(
            "".join(
                f"{name}=={UPSTREAM_VERSION} --hash=sha256:{digest}\n"
                for name, digest in UPSTREAM_WHEELS.items()
            )
        )
        options = ["--quiet", "--no-deps", "--no-compile", "--require-hashes", "--target", scratch]
        pip = [sys.executable, "-m", "pip", "install"]
        subprocess.run([*pip, *options, "--requirement", requirements], check=True)
        for name in UPSTREAM_WHEELS:
            package = shutil.copytree(Path(scratch, name), target / name)
            shutil.copy(Path(scratch, f"{name}-{UPSTREAM_VERSION}.dist-info", "LICENSE"), package)
            repair_package(package)


class BuildWithAllenNlp(build_py):
    """Adds AllenNLP and the training configs to the wheel."""

    def run(self) -> None:
        if self.editable_mode:
            super().run()
            # An editable wheel holds AllenNLP's files themselves, so pip also removes them.
            add_upstream(Path(self.get_finalized_command("install").install_lib))
            return
        # Whatever an earlier build has left there would go into the wheel.
        shutil.rmtree(self.build_lib, ignore_errors=True)
        super().run()
        add_upstream(Path(self.build_lib))
        shutil.copytree("training_config", Path(self.build_lib, "nested_structs/training_config"))


setup(
    name="nested_structs",
    description="Nested named entities and nested Sanskrit compounds, as an AllenNLP plugin",
    license_expression="Apache-2.0",
    python_requires=">=3.11,<3.14",  # gensim has no wheel for 3.14.
    packages=find_packages(include=["nested_structs", "nested_structs.*"]),
    package_data={
        "": [
            "py.typed",
            "builtin/*",
            "*.css",
            "*.html",
            "*.js",
            "*.json",
            "*.toml",
            "*.tsv",
            "*.txt",
            "*.npz",
        ],
        "nested_structs.serving.http": ["static/*"],
    },
    include_package_data=False,
    install_requires=REQUIREMENTS + UPSTREAM_REQUIREMENTS,
    extras_require=EXTRAS,
    entry_points={
        "console_scripts": [
            "allennlp = allennlp.__main__:run",
            "nested-structs = nested_structs.cli.main:main",
        ],
        "spacy_factories": [
            "nested_structs = nested_structs.serving.spacy_component:SpanComponent",
        ],
    },
    cmdclass={"build_py": BuildWithAllenNlp},
)
