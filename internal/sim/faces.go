package sim

import (
	"github.com/roce-exporter/roce_exporter/internal/sim/esxi"
	"github.com/roce-exporter/roce_exporter/internal/sim/model"
	"github.com/roce-exporter/roce_exporter/internal/sim/onyx"
	"github.com/roce-exporter/roce_exporter/internal/sim/sshd"
)

// A face shows a device of the model as one platform does.
type face struct {
	portName func(slot, split int) string
	// serve starts the device's server, and says how to log in to it.
	serve func(*Fabric, *model.Device) (server, auth, error)
}

// A server answers for one device on loopback.
type server interface {
	Addr() string
	Close()
}

// faces holds a face for each value of the configuration's platform key.
func faces() map[string]face {
	return map[string]face{
		"onyx": {onyx.PortName, serveOnyx},
		"esxi": {esxi.PortName, overSSH(esxi.Service)},
	}
}

// faceOf returns the face of a device. One whose platform has no face becomes
// an Onyx switch or an ESXi host.
func faceOf(d *model.Device) face {
	all := faces()
	if _, ok := all[d.Platform]; !ok {
		d.Platform = "onyx"
		if d.Host {
			d.Platform = "esxi"
		}
	}
	return all[d.Platform]
}

func overSSH(service func(*model.Device) sshd.Service) func(*Fabric, *model.Device) (server, auth, error) {
	return func(f *Fabric, d *model.Device) (server, auth, error) {
		c := sshd.Config{
			Service:  service(d),
			Password: f.password,
			Latency:  f.options.Latency,
			Dead:     func() bool { return d.StatusAt(d.Now()).Dead },
		}
		s, err := sshd.Start(c)
		return s, auth{Username: c.User, Password: f.password, KnownHostsFile: knownHostsFile}, err
	}
}

func serveOnyx(f *Fabric, d *model.Device) (server, auth, error) {
	s, a, err := overSSH(func(d *model.Device) sshd.Service { return onyx.Service(d, f.enablePassword) })(f, d)
	a.EnablePassword = f.enablePassword
	return s, a, err
}
