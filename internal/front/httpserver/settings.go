package httpserver

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/realclientip/realclientip-go"

	"github.com/sluice-mcp/sluice/internal/app/config"
	"github.com/sluice-mcp/sluice/internal/base/address"
	"github.com/sluice-mcp/sluice/internal/base/problem"
)

// defaultDrain outlasts the two minutes for which a run is awaited by default.
const defaultDrain = 150 * time.Second

// Settings say where the server listens, and who may reach it.
type Settings struct {
	// Address is a host and a port.
	Address string
	// Certificate is nil without TLS.
	Certificate *tls.Certificate
	// Proxies, if there are any, are the only peers that are served.
	Proxies []netip.Prefix
	// Hosts are the names that the server answers to, beside the public URL's and loopback.
	Hosts []string
	// Origins are those of other sites whose pages may call it.
	Origins []string
	// Drain is how long requests get to finish after a signal.
	Drain time.Duration

	// sender finds the address that the proxies forward. It is nil if there are none.
	sender realclientip.Strategy
}

// ReadSettings reads the variables. listen, unless it is "", replaces HOST and PORT.
func ReadSettings(listen string, getenv func(string) string) (*Settings, error) {
	env := func(name string) string { return strings.TrimSpace(getenv(name)) }
	host := strings.Trim(cmp.Or(env("HOST"), "127.0.0.1"), "[]")
	port := cmp.Or(env("PORT"), "3000")
	// It goes on after a fault, so that one message names all that are wrong.
	s := &Settings{}
	var addressErr, tlsErr, proxiesErr, hostsErr, originsErr, drainErr, senderErr error
	s.Address, addressErr = listenAddress(cmp.Or(listen, net.JoinHostPort(host, port)))
	s.Certificate, tlsErr = certificate(env("SLUICE_TLS_CERT"), env("SLUICE_TLS_KEY"))
	s.Proxies, proxiesErr = proxies(env("TRUST_PROXY"))
	s.Hosts, hostsErr = each(env("SLUICE_ALLOWED_HOSTS"), allowedHost)
	s.Origins, originsErr = each(env("CORS_ORIGIN"), allowedOrigin)
	s.Drain, drainErr = drain(env("SLUICE_DRAIN_SECONDS"))
	s.sender, senderErr = senderStrategy(env("TRUST_PROXY"), s.Proxies)
	if err := errors.Join(addressErr, tlsErr, proxiesErr, hostsErr, originsErr, drainErr, senderErr); err != nil {
		return nil, problem.New(problem.NotConfigured, "%w", err)
	}
	if !address.IsLoopback(hostOf(s.Address)) && s.Certificate == nil && s.Proxies == nil {
		return nil, problem.New(problem.NotConfigured, "%s is not a loopback address, and tokens must not cross a network in the clear", s.Address).
			WithHint("Set SLUICE_TLS_CERT and SLUICE_TLS_KEY, or set TRUST_PROXY to the address of the proxy that ends TLS.")
	}
	return s, nil
}

func listenAddress(text string) (string, error) {
	host, port, err := net.SplitHostPort(text)
	if _, portErr := strconv.ParseUint(port, 10, 16); err != nil || portErr != nil {
		return "", fmt.Errorf("cannot listen on %q: give a host and a port, such as 127.0.0.1:3000", text)
	}
	if strings.EqualFold(host, "localhost") {
		host = "127.0.0.1"
	}
	return net.JoinHostPort(host, port), nil
}

func certificate(certFile, keyFile string) (*tls.Certificate, error) {
	if (certFile == "") != (keyFile == "") {
		return nil, errors.New("TLS needs both SLUICE_TLS_CERT and SLUICE_TLS_KEY")
	}
	if certFile == "" {
		return nil, nil
	}
	pair, err := tls.LoadX509KeyPair(certFile, keyFile)
	if err != nil {
		return nil, fmt.Errorf("SLUICE_TLS_CERT and SLUICE_TLS_KEY cannot be used: %w", err)
	}
	return &pair, nil
}

// proxies also takes a count of hops, as n8n-mcp does, which leaves it to the network to keep other peers away.
func proxies(text string) ([]netip.Prefix, error) {
	hops, err := strconv.ParseUint(text, 10, 8)
	switch {
	case text == "false", err == nil && hops == 0:
		return nil, nil
	case text == "true", err == nil:
		text = "0.0.0.0/0,::/0"
	}
	return each(text, func(item string) (netip.Prefix, error) {
		if ip, err := netip.ParseAddr(item); err == nil {
			return ip.Unmap().Prefix(ip.Unmap().BitLen())
		}
		prefix, err := netip.ParsePrefix(item)
		if err != nil {
			return prefix, fmt.Errorf("TRUST_PROXY holds %q; it must list addresses or ranges such as 10.0.0.0/8, or be 1", item)
		}
		return prefix, nil
	})
}

func allowedHost(item string) (string, error) {
	if strings.ContainsAny(item, "/*@ ") {
		return "", fmt.Errorf("SLUICE_ALLOWED_HOSTS holds %q; it must list host names, such as sluice.internal", item)
	}
	return hostOf(item), nil
}

func allowedOrigin(item string) (string, error) {
	u, err := url.Parse(strings.TrimSuffix(item, "/"))
	if err != nil || u.Scheme == "" || u.Host == "" || u.Path != "" || u.RawQuery != "" || u.User != nil || strings.Contains(item, "*") {
		return "", fmt.Errorf("CORS_ORIGIN holds %q; it must list whole origins, such as https://chat.example.com", item)
	}
	return config.Origin(u), nil
}

func drain(text string) (time.Duration, error) {
	if text == "" {
		return defaultDrain, nil
	}
	seconds, err := strconv.ParseUint(text, 10, 16)
	if err != nil {
		return 0, fmt.Errorf("SLUICE_DRAIN_SECONDS is %q; it must be a whole number up to 65535", text)
	}
	return time.Duration(seconds) * time.Second, nil
}

// each parses the items of a list with commas or spaces between them.
func each[T any](list string, parse func(string) (T, error)) (values []T, err error) {
	for item := range strings.FieldsSeq(strings.ReplaceAll(list, ",", " ")) {
		value, err := parse(item)
		if err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, nil
}

func hostOf(hostPort string) string {
	return strings.ToLower((&url.URL{Host: hostPort}).Hostname())
}

func (s *Settings) scheme() string {
	if s.Certificate != nil {
		return "https"
	}
	return "http"
}
