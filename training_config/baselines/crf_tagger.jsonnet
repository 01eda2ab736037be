// allennlp-models' CRF tagger on the outermost entities, with the encoder of LHBN's LSTM recipe.
local lhbn = import '../lhbn_genia_lstm.jsonnet';
local words = lhbn.model.embedder.token_embedders.words;
local characters = lhbn.model.embedder.token_embedders.characters;
local word_dim = words.embedding_dim + characters.num_filters * std.length(characters.widths);

lhbn {
  assert self.transformer == null : 'this tagger reads words and characters, and no `transformer`',

  model: {
    type: 'outermost_tagger',
    tagger: {
      type: 'crf_tagger',
      text_field_embedder: lhbn.model.embedder,
      encoder: lhbn.model.encoder { input_size: word_dim },
      label_encoding: 'BIOUL',
      calculate_span_f1: false,
      dropout: lhbn.model.dropout,
    },
  },
}
