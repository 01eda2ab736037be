// allennlp-models' dependency parser on the paper's arcs, with the encoder of depnecti_lstm.
local base = import '../depnecti_lstm.jsonnet';

base {
  dataset_reader+: { lossless: false },
  local inherited = super.model,
  model: {
    type: 'compound_biaffine_parser',
    embedder: inherited.embedder,
    encoder: inherited.encoder,
    arc_representation_dim: inherited.scorer.arc_dim,
    tag_representation_dim: inherited.scorer.label_dim,
    dropout: inherited.dropout,
    input_dropout: inherited.dropout,
    cpu_bfloat16: inherited.cpu_bfloat16,
  },
}
