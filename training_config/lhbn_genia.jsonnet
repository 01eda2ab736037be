// The paper's model on GENIA. The archive has no parts of speech, so a spaCy pipeline adds them:
//   nested-structs prepare genia --pos-model en_core_web_sm
(import 'lhbn_paper.libsonnet') + {
  data:: 'data/genia',
  transformer:: 'dmis-lab/biobert-large-cased-v1.1',
  // The vectors of Chiu et al. (2016), github.com/cambridgeltl/BioNLP-2016, saved as word2vec text.
  vectors:: 'data/vectors/PubMed-shuffle-win-30.txt',
  vectors_dim:: 200,
}
