from dog_memory.session.transcript import current_transcript, named_transcript, project_transcripts

__all__ = ["current_transcript", "named_transcript", "project_transcripts"]
