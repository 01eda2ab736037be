// GENIA with a small transformer beside the words and characters.
(import 'lhbn_genia_lstm.jsonnet') + {
  epochs:: 4,
  learning_rate:: 2e-3,
  transformer:: 'sentence-transformers/all-MiniLM-L6-v2',
  transformer_learning_rate:: 2e-4,
  model+: {
    // On a CPU, drawing a dropout mask for the attention weights is slow.
    transformer+: { transformer_kwargs: { attention_probs_dropout_prob: 0 } },
    encoder+: { num_layers: 1 },
    dropout: 0.3,
  },
  // On GENIA's dev set, F1 hardly changes between θ = 0.3 and 0.65.
  trainer+: { callbacks: [{ type: 'choose_threshold', smoothing: 0.2 }] },
}
