// Package packaging holds what goes into the tarballs and system packages, the
// script that builds them, and the tests that install them.
package packaging
