package config

import (
	"errors"
	"os"
	"path/filepath"

	"golang.org/x/crypto/ssh"
)

// KnownHostsPath returns the auth's known_hosts file, or else the user's own.
func (a Auth) KnownHostsPath() (string, error) {
	if a.KnownHostsFile != "" {
		return a.KnownHostsFile, nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", err
	}
	return filepath.Join(home, ".ssh", "known_hosts"), nil
}

// ParsePrivateKey opens a key, with the passphrase if it is locked. The cure
// goes with an error, and calls the key's file by the given subject.
func ParsePrivateKey(key []byte, passphrase, subject string) (signer ssh.Signer, cure string, err error) {
	signer, err = ssh.ParsePrivateKey(key)
	cure = subject + " must be a private key in OpenSSH or PEM format, not the .pub file"
	if _, locked := errors.AsType[*ssh.PassphraseMissingError](err); locked {
		cure = "set private_key_passphrase or private_key_passphrase_file to the key's passphrase"
		if passphrase != "" {
			signer, err = ssh.ParsePrivateKeyWithPassphrase(key, []byte(passphrase))
		}
	}
	return signer, cure, err
}
