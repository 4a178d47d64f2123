# @package _global_
# Domains from ESM-2's embeddings and contact map, as the shipped domain-esm model finds them.
task: {name: domain}
encoder: {name: esm2, model: 150M, components: 32}
descriptor: {name: [contacts, position]}
balancer: {name: class-weight}
svm: {solver: low-rank, rank: 500}
