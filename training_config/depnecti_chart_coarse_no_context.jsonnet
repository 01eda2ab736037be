(import 'depnecti_chart.jsonnet') + { labels:: 'coarse', context:: false }
