// `builtin:necti`: `depnecti_dcs`, trained further to read the analyses, and on partly labelled verse.
// `scripts/derive-from-dcs compounds` makes that data.
local base = import 'depnecti_dcs.jsonnet';

{
  local config = self,

  archive:: 'runs/depnecti_dcs',
  necti:: 'data/necti',
  verse:: 'data/dcs_compounds',
  epochs:: 3,

  // Its name puts it last in a token's vector, where fine-tuning can add it.
  local marks = { words_analysed: { type: 'analysis_marks' } },
  local reader = base.dataset_reader + { analyses: true, token_indexers+: marks },
  dataset_reader: reader,
  validation_dataset_reader: reader + { also_alone: false },
  // NeCTIS twice, so that the verse does not outweigh it.
  train_data_path: [folder + '/train.jsonl' for folder in [config.necti, config.necti, config.verse]],
  validation_data_path: [config.necti + '/dev.jsonl', config.verse + '/dev.jsonl'],
  datasets_for_vocab_creation: ['train'],
  vocabulary: { min_count: { tokens: 20, ngrams: 50 } },

  model: {
    type: 'from_archive',
    archive_file: config.archive,
    // The archive holds the lexicon.
    embedder: base.model.embedder + { token_embedders+: marks + { lexicon+: { pretrained_file: null } } },
  },

  data_loader: { batch_sampler: base.data_loader.batch_sampler + { max_tokens: 1200 } },
  trainer: base.trainer + {
    num_epochs: config.epochs,
    optimizer+: {
      lr: 1.5e-3,
      parameter_groups: [[['token_embedder_(words|ngrams)'], { lr: 3e-3, weight_decay: 0 }]],
    },
    moving_average+: { decay: 0.995 },
  },
}
