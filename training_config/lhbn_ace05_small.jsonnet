// A trial of lhbn_ace05 in minutes on a CPU: its three encoders, losses and builders, all small.
// LitBank has ACE's types, and is free. For the data: nested-structs prepare litbank
(import 'lhbn_ace05.jsonnet') + {
  data:: 'data/litbank',
  epochs:: 3,
  batch_size:: 16,
  learning_rate:: 3e-3,
  warmup_share:: 0.1,
  transformer:: 'google/bert_uncased_L-2_H-128_A-2',
  transformer_learning_rate:: 5e-4,
  // No GloVe is downloaded, and no tagger is needed.
  vectors:: null,
  vectors_dim:: 32,
  features+:: {
    pos: null,
    characters+: { embedder+: { embedding_dim: 16, hidden_size: 16 } },
  },
  model+: { encoder+: { hidden_size: 48 }, proposer+: { hidden_dim: 48 }, dropout: 0.1 },
  // The word pieces' vectors stay as they are: they are nine tenths of the weights.
  trainer+: { no_grad: ['word_embeddings'] },
}
