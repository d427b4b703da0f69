package config

import (
	"maps"
	"slices"
)

// A checkedAuth is an Auth with what it can be used for.
type checkedAuth struct {
	Auth
	ssh, snmp bool
}

func (l *loader) addAuths(auths map[string]key[rawAuth]) {
	l.auths = make(map[string]checkedAuth, len(auths))
	l.authNames = known(slices.Collect(maps.Keys(auths)))
	for name, raw := range auths {
		before := len(l.list)
		a := checkedAuth{ssh: true, snmp: true}
		if !raw.wrong {
			a = l.checkAuth(name, raw.Value, raw.at)
		}
		// The targets of a broken auth are not at fault.
		if len(l.list) > before {
			a.ssh, a.snmp = true, true
		}
		l.auths[name] = a
	}
}

func (l *loader) checkAuth(name string, r rawAuth, at place) checkedAuth {
	a := Auth{
		Name:                     name,
		Username:                 r.Username.Value,
		Password:                 l.secret("password", r.Password, r.PasswordFile),
		PrivateKeyFile:           l.path(r.PrivateKeyFile.Value),
		Passphrase:               l.secret("private_key_passphrase", r.Passphrase, r.PassphraseFile),
		EnablePassword:           l.secret("enable_password", r.EnablePassword, r.EnablePasswordFile),
		KnownHostsFile:           l.path(r.KnownHostsFile.Value),
		InsecureSkipHostKeyCheck: r.InsecureSkipHostKeyCheck.Value,
		LegacyAlgorithms:         r.LegacyAlgorithms.Value,
		Community:                l.secret("community", r.Community, r.CommunityFile),
		AuthProtocol:             string(r.AuthProtocol.Value),
		AuthPassword:             l.secret("auth_password", r.AuthPassword, r.AuthPasswordFile),
		PrivProtocol:             string(r.PrivProtocol.Value),
		PrivPassword:             l.secret("priv_password", r.PrivPassword, r.PrivPasswordFile),
	}
	login := a.Password.IsSet() || a.PrivateKeyFile != "" || r.PrivateKeyFile.wrong
	ssh := login || a.Passphrase.IsSet() || a.EnablePassword.IsSet() || a.KnownHostsFile != "" || a.InsecureSkipHostKeyCheck || a.LegacyAlgorithms
	v2c := a.Community.IsSet()
	signs, encrypts := !r.AuthProtocol.missing(), !r.PrivProtocol.missing()
	v3 := signs || encrypts || a.AuthPassword.IsSet() || a.PrivPassword.IsSet()

	for _, rule := range []struct {
		broken bool
		text   string
	}{
		{ssh && (v2c || v3), "mixes SSH and SNMP keys; make it two auths (the SNMPv3 password is auth_password)"},
		{v2c && (v3 || a.Username != ""), "has both a community (SNMPv2c) and SNMPv3 keys; keep one kind"},
		{!v2c && a.Username == "" && !r.Username.wrong, "needs a username, or for SNMPv2c a community"},
		{ssh && !login, "needs a password, password_file or private_key_file"},
		{a.Passphrase.IsSet() && a.PrivateKeyFile == "", "has a private_key_passphrase but no private_key_file; add the file"},
		{signs != a.AuthPassword.IsSet(), "needs auth_protocol and auth_password together " + known(authProtocols())},
		{encrypts != a.PrivPassword.IsSet(), "needs priv_protocol and priv_password together " + known(privProtocols())},
		{encrypts && !signs, "has a priv_protocol, which SNMPv3 allows only with auth_protocol and auth_password; add them"},
	} {
		if rule.broken {
			l.add(at, "auth %q %s", showKey(name), rule.text)
			break
		}
	}
	return checkedAuth{a, ssh, !ssh}
}

func (l *loader) secret(name string, literal key[secretText], file key[string]) Secret {
	switch {
	case literal.missing() && file.Value == "" && !file.wrong:
		return Secret{}
	case literal.missing() && file.valid:
		return FileSecret(l.path(file.Value))
	case literal.valid && file.Value != "":
		l.add(file.at, "%s and %s_file are both set; keep one", name, name)
	}
	return LiteralSecret(string(literal.Value))
}

// auth finds the auth that a key names.
func (l *loader) auth(name key[string]) (checkedAuth, bool) {
	a, ok := l.auths[name.Value]
	if !ok && name.valid {
		l.add(name.at, "unknown auth %.60q %s; define it under auths", name.Value, l.authNames)
	}
	return a, ok
}
