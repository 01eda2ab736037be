import subprocess
import sys

# The rest of the suite imports all of allennlp-models, which a user's program does not.
LOAD = "import sys, nested_structs; print(nested_structs.load(sys.argv[1])('IL-2 gene').text)"


def test_a_model_with_a_part_of_allennlp_models_loads_in_a_new_process(fixtures):
    command = [
        sys.executable,
        "-c",
        LOAD,
        fixtures / "release/601910f/archives/outermost_tagger.tar.gz",
    ]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.stdout == "IL-2 gene\n", result.stderr
