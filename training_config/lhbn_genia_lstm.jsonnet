// GENIA from words and characters alone: no download, and minutes on one core.
(import 'lhbn.libsonnet') + {
  data:: 'data/genia',
  epochs:: 14,
  learning_rate:: 4e-3,
  features:: {
    words: {
      indexer: { type: 'single_id', lowercase_tokens: true },
      embedder: { type: 'dropped_embedding', embedding_dim: 100, word_dropout: 0.15 },
    },
    characters: {
      indexer: { type: 'word_characters' },
      embedder: { type: 'character_cnn', embedding_dim: 32, num_filters: 128, widths: [4] },
    },
  },
  vocabulary: { min_count: { tokens: 2 } },
  model+: {
    encoder: { type: 'fast_lstm', hidden_size: 192, num_layers: 2, dropout: 0.3 },
    shared_encoder: ['proposer', 'boundary', 'subsequence'],
    proposer: { candidate_scale: 3 },
    builder: { hidden_dim: 192, loss: 'cross_entropy' },
    dropout: 0.35,
    cpu_bfloat16: true,
  },
  trainer+: { optimizer+: { betas: [0.9, 0.98], weight_decay: 0.05 } },
}
