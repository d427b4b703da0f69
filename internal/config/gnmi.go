package config

import (
	"errors"
	"slices"
	"strings"
	"time"

	promconfig "github.com/prometheus/common/config"
)

// GNMIOptions adapt the gNMI client to a device.
type GNMIOptions struct {
	Vendor         string // empty is detected
	SampleInterval time.Duration
	// FollowReadings is set if SampleInterval is only the longest, because the user chose none.
	FollowReadings bool
	Target         string // for the prefix of each request
	Plaintext      bool
	TLS            promconfig.TLSConfig
}

type rawGNMI struct {
	Vendor         key[word]     `yaml:"vendor"`
	SampleInterval key[duration] `yaml:"sample_interval"`
	Target         key[string]   `yaml:"target"`
	Plaintext      key[bool]     `yaml:"plaintext"`
	TLS            key[rawTLS]   `yaml:"tls_config"`
}

type rawTLS struct {
	CAFile             key[string]     `yaml:"ca_file"`
	CertFile           key[string]     `yaml:"cert_file"`
	KeyFile            key[string]     `yaml:"key_file"`
	ServerName         key[string]     `yaml:"server_name"`
	InsecureSkipVerify key[bool]       `yaml:"insecure_skip_verify"`
	MinVersion         key[tlsVersion] `yaml:"min_version"`
	MaxVersion         key[tlsVersion] `yaml:"max_version"`
}

type tlsVersion promconfig.TLSVersion

func (v *tlsVersion) parse(s string) error {
	version, ok := promconfig.TLSVersions[strings.ToUpper(s)]
	if !ok {
		return errors.New("must be TLS10, TLS11, TLS12 or TLS13")
	}
	*v = tlsVersion(version)
	return nil
}

const (
	// defaultSampleInterval is half the usual scrape interval. Each sample costs both ends CPU, and a scrape takes only the last.
	defaultSampleInterval = 15 * time.Second
	briskSampleInterval   = 10 * time.Second
)

// Hurry is for a command whose user waits for rates. It has switches sample more often, unless their sample_interval is set.
func (c *Config) Hurry() {
	for i := range c.Targets {
		if g := &c.Targets[i].GNMI; g.FollowReadings {
			g.SampleInterval, g.FollowReadings = min(g.SampleInterval, briskSampleInterval), false
		}
	}
}

func (g rawGNMI) over(d rawGNMI) rawGNMI {
	t, dt := g.TLS.Value, d.TLS.Value
	return rawGNMI{
		Vendor:         g.Vendor.or(d.Vendor),
		SampleInterval: g.SampleInterval.or(d.SampleInterval),
		Target:         g.Target.or(d.Target),
		Plaintext:      g.Plaintext.or(d.Plaintext),
		TLS: key[rawTLS]{Value: rawTLS{
			CAFile:             t.CAFile.or(dt.CAFile),
			CertFile:           t.CertFile.or(dt.CertFile),
			KeyFile:            t.KeyFile.or(dt.KeyFile),
			ServerName:         t.ServerName.or(dt.ServerName),
			InsecureSkipVerify: t.InsecureSkipVerify.or(dt.InsecureSkipVerify),
			MinVersion:         t.MinVersion.or(dt.MinVersion),
			MaxVersion:         t.MaxVersion.or(dt.MaxVersion),
		}},
	}
}

func (l *loader) overGNMI(t *Target, p Platform, own, r rawTarget) {
	if own.SNMP.valid {
		l.add(own.SNMP.at, "snmp settings do not apply to platform %s; remove them", t.Platform)
	}
	if own.ProxyJump.valid {
		l.add(own.ProxyJump.at, "proxy_jump carries SSH only, not gNMI; remove it, and run an exporter that can reach the device")
	}
	g := r.GNMI.Value
	if g.Vendor.valid && !slices.Contains(p.Vendors, string(g.Vendor.Value)) {
		l.add(g.Vendor.at, "unknown vendor %.60q %s; leave it out to have it detected", g.Vendor.Value, known(p.Vendors))
	}
	// Each scrape should find a new sample.
	usual := defaultSampleInterval
	if t.Interval > 0 {
		usual = min(usual, max((t.Interval/2).Truncate(time.Second), time.Second))
	}
	t.GNMI = GNMIOptions{
		Vendor:         string(g.Vendor.Value),
		SampleInterval: time.Duration(g.SampleInterval.orValue(duration(usual))),
		FollowReadings: !g.SampleInterval.valid,
		Target:         g.Target.Value,
		Plaintext:      g.Plaintext.Value,
	}
	if t.GNMI.Plaintext {
		if tls := own.GNMI.Value.TLS; tls.valid {
			l.add(tls.at, "tls_config has no effect with plaintext: true on %s; remove one of them", g.Plaintext.at.from(tls.at))
		}
		return
	}
	tls := g.TLS.Value
	if (tls.CertFile.Value == "") != (tls.KeyFile.Value == "") {
		l.add(tls.CertFile.or(tls.KeyFile).at, "a client certificate needs both cert_file and key_file; add the other")
	}
	t.GNMI.TLS = promconfig.TLSConfig{
		CAFile:             l.path(tls.CAFile.Value),
		CertFile:           l.path(tls.CertFile.Value),
		KeyFile:            l.path(tls.KeyFile.Value),
		ServerName:         tls.ServerName.Value,
		InsecureSkipVerify: tls.InsecureSkipVerify.Value,
		MinVersion:         promconfig.TLSVersion(tls.MinVersion.Value),
		MaxVersion:         promconfig.TLSVersion(tls.MaxVersion.Value),
	}
}
