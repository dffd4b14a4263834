package n8nfake

func (s *Server) adminRoutes() map[string]func(call) answer {
	return map[string]func(call) answer{
		"GET /projects":  func(c call) answer { return page(c, nil) },
		"GET /variables": func(c call) answer { return page(c, nil) },
	}
}
