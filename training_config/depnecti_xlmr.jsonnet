// The paper's DepNeCTI-XLMR: a frozen transformer with adapters reads marked Devanagari.
(import 'depnecti.libsonnet') + {
  local config = self,

  epochs:: 20,
  batch_size:: 16,
  learning_rate:: 1e-3,
  transformer:: 'FacebookAI/xlm-roberta-base',

  local pieces = { model_name: config.transformer, max_length: 512 },
  features:: {
    transformer: {
      indexer: { type: 'word_pieces' } + pieces,
      embedder: { type: 'lora_transformer_mismatched', rank: 32, alpha: 128 } + pieces,
    },
  },
  dataset_reader+: { model_script: 'devanagari', mark_compounds: true },
  model+: {
    encoder: { type: 'pass_through' },
    scorer: { type: 'biaffine', arc_dim: 192, label_dim: 192, dropout: 0.1 },
    loss: 'head_selection',
    decoder: 'spanning_tree',
    dropout: 0.1,
  },
  // Sorted by words, a fifth of each batch would be padding.
  data_loader+: {
    batch_sampler: { type: 'piece_bucket', batch_size: config.batch_size, padding_noise: 0.03 },
  },
  trainer+: { optimizer+: { parameter_groups: [[['\\.adapter_'], { lr: 1e-4 }]] } },
}
