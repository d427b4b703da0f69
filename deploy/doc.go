// Package deploy holds the container image, the Compose demo and the Kubernetes
// manifests, and the tests that check them without a container engine.
package deploy
