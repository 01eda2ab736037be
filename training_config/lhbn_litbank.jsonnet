// LitBank's English fiction, whose mentions are long. For the data: nested-structs prepare litbank
(import 'lhbn_genia_minilm.jsonnet') + {
  data:: 'data/litbank',
  epochs:: 4,
  batch_size:: 16,
}
