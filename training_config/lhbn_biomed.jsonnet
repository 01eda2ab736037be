// The recipe of builtin:biomed: six types, from ten corpora that each mark some of them.
// For the data: nested-structs prepare biomed
(import 'lhbn_genia_raw.jsonnet') + {
  local config = self,

  data:: 'data/biomed',
  epochs:: 11,
  weight_averaging:: 0.998,
  features+:: {
    words+: { embedder+: { embedding_dim: 80, word_dropout: 0.15 } },
    characters+: { embedder+: { num_filters: 80, widths: [3, 5] } },
    names: {
      indexer: { type: 'word_hashes' },
      embedder: {
        type: 'gazetteer',
        embedding_dim: 32,
        size: 577000,
        pretrained_file: config.data + '/names.jsonl',
      },
    },
  },
  model+: {
    proposer+: { by_type: true, candidate_scale: 2 },
    builder+: { hidden_dim: 96 },
    // BioRED marks only the outer name in "G6PD deficiency" and "dopamine receptor".
    unmarked_inside: { Disease: ['Gene', 'Species'], Gene: ['Chemical'] },
    agreement: { drop_rivals: true, long_form: 0.7 },
    calibrate: true,
    cpu_bfloat16: false,
  },
  train_data_path: config.data + '/augmented.jsonl',
  // A rarer word, such as a name that was swapped in, is known by its characters and its lists.
  vocabulary: { max_vocab_size: { tokens: 23000 } },
  // Each record has its `sampling_weight`.
  data_loader+: { batch_sampler+: { type: 'type_weighted_bucket' } },
  validation_data_loader: { batch_sampler: { type: 'bucket', sorting_keys: ['words'], batch_size: 64 } },
  trainer+: {
    // The rate ends above 0, since the weights are averaged over the last steps.
    learning_rate_scheduler+: { type: 'polynomial_decay', end_learning_rate: 7.417e-4 },
    callbacks: [{ type: 'choose_threshold', smoothing: 0.05 }],
  },
}
