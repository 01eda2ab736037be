// The recipe of builtin:genia, which reads each abstract as a whole.
// For the data: nested-structs prepare genia --raw-text
(import 'lhbn_genia_raw.jsonnet') + (import 'averaged.libsonnet') + {
  epochs:: 28,
  features+:: { characters+: { embedder+: { num_filters: 64 } } },
  validation_data_path: self.data + '/dev_abstracts.jsonl',
  model+: {
    // Narrow layers, for speed.
    encoder+: { hidden_size: 96, dropout: 0.2 },
    builder+: { hidden_dim: 96 },
    dropout: 0.27,
    agreement: {},
  },
  trainer+: { patience: 6 },
}
