// Package metrics is the vocabulary that every platform shares: the catalog of
// metric families, and the Snapshot that holds one reading of one device.
package metrics
