// GENIA with BERT-base beside the words and characters.
(import 'lhbn_genia_minilm.jsonnet') + {
  epochs:: 3,
  transformer:: 'bert-base-cased',
  transformer_learning_rate:: 7e-5,
  data_loader: {
    batch_sampler: { type: 'piece_bucket', batch_size: $.batch_size, padding_noise: 0.03 },
  },
  trainer+: { checkpointer+: { save_every_num_seconds: 600 } },
}
