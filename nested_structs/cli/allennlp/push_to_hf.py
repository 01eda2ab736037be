"""`allennlp push-to-hf`, which uploads a model and its card without git."""

import argparse

from allennlp.commands import Subcommand, push_to_hf

from nested_structs.cli.allennlp.options import add_trust_option, change_option


@Subcommand.register("push-to-hf", exist_ok=True)
class PushToHf(push_to_hf.PushToHf):
    def add_subparser(self, parser: argparse._SubParsersAction) -> argparse.ArgumentParser:
        subparser = super().add_subparser(parser)
        summary = "Upload a model and its card to the Hugging Face Hub."
        parser._choices_actions[-1].help = summary
        subparser.description = f"{summary} Any command then takes it as hf://OWNER/NAME."
        change_option(subparser, "repo_name", help="NAME or OWNER/NAME")
        change_option(subparser, "serialization_dir", help="a run folder")
        change_option(subparser, "archive_path", help="an archive or builtin:NAME")
        change_option(subparser, "local_repo_path", help="has no effect, as nothing is cloned")
        subparser.add_argument(
            "--scores",
            metavar="FILE",
            action="append",
            default=[],
            help="add to the card what `allennlp evaluate --output-file FILE` wrote",
        )
        subparser.add_argument("--private", action="store_true", help="make a private repository")
        subparser.add_argument(
            "--dry-run", action="store_true", help="print the card, and upload nothing"
        )
        add_trust_option(subparser)
        subparser.set_defaults(func=push_from_args)
        return subparser


def push_from_args(args: argparse.Namespace) -> None:
    from nested_structs.archives.publishing import publish  # Other commands need no hub client.

    outcome = publish(
        args.serialization_dir or args.archive_path,
        "/".join(filter(None, (args.organization, args.repo_name))),
        args.commit_message,
        score_files=args.scores,
        trust=args.trust_archive,
        dry_run=args.dry_run,
        private=args.private,
    )
    print(outcome.rstrip())
