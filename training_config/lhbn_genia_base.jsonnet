// GENIA with BERT-base beside the words and characters.
(import 'lhbn_genia_minilm.jsonnet') + {
  epochs:: 3,
  transformer:: 'bert-base-cased',
  transformer_learning_rate:: 7e-5,
  trainer+: { checkpointer+: { save_every_num_seconds: 600 } },
}
