// LitBank's English fiction, whose mentions are long. For the data: nested-structs prepare litbank
(import 'lhbn_genia_minilm.jsonnet') + {
  data:: 'data/litbank',
  epochs:: 6,
  batch_size:: 16,
}
