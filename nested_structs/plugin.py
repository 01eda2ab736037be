"""Registers every part of ours with AllenNLP, which imports this module at its first look-up."""

# ruff: noqa: F401
import nested_structs.commands.evaluate
import nested_structs.commands.predict
import nested_structs.commands.train
import nested_structs.dataset_readers.character_indexer
import nested_structs.dataset_readers.compounds
import nested_structs.dataset_readers.entities
import nested_structs.models.compound_dependency_parser
import nested_structs.models.compound_span_classifier
import nested_structs.models.depnecti
import nested_structs.models.lhbn
import nested_structs.models.outermost_tagger
import nested_structs.models.span_classifier
import nested_structs.modules.adapters
import nested_structs.modules.character_ngrams
import nested_structs.modules.fasttext
import nested_structs.modules.word_embedders
import nested_structs.predictors.compounds
import nested_structs.predictors.entities
import nested_structs.training.checkpointer
import nested_structs.training.fine_tuning
import nested_structs.training.optimizers
import nested_structs.training.sampler
import nested_structs.training.threshold
import nested_structs.training.trainer
