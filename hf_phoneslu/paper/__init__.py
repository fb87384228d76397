"""The experiments of Guo et al., Word-Free Spoken Language Understanding for Mandarin-Chinese."""
